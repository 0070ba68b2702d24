import { Type } from "@sinclair/typebox";
import { Value } from "@sinclair/typebox/value";
import type { HttpCheck } from "../../policy/check-model.js";
import { RemoteFailure } from "../../remote/failure.js";
import type { Send } from "../../remote/send.js";
import type { Finding } from "../result.js";

/** The longest text that is posted, in UTF-16 units. */
export const MAX_HTTP_LENGTH = 1024 * 1024;

const Reply = Type.Object({
  score: Type.Number({ minimum: 0, maximum: 1 }),
  found: Type.Optional(Type.Boolean()),
  kinds: Type.Optional(Type.Array(Type.String({ maxLength: 128 }), { maxItems: 64 })),
});

/** Asks the operator's own service for a score. */
export async function askHttp(
  check: HttpCheck,
  text: string,
  headers: Record<string, string>,
  send: Send,
): Promise<Finding> {
  const reply = await send({ url: new URL(check.url), headers, body: { text } });
  if (!Value.Check(Reply, reply)) throw new RemoteFailure("refused");
  const { score, found = score >= check.threshold, kinds = [] } = reply;
  return { status: "done", found, score, kinds };
}
