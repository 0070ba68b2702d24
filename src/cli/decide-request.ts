import { createReadStream } from "node:fs";
import { explanationLines } from "../authoring/explanation-text.js";
import type { UserSettings } from "../identity/index.js";
import { conformTo } from "../protocol/conform.js";
import type { Decision } from "../protocol/decision.js";
import { SECOND } from "../protocol/duration.js";
import { ExplainRequest, type Explanation } from "../protocol/explanation.js";
import { readUpTo } from "../protocol/read-up-to.js";
import type { Outcome } from "../protocol/reasons.js";
import { parseStrictJson, REQUEST_LIMITS } from "../protocol/strict-json.js";
import type { ServerFlags } from "./options.js";
import { printJson } from "./output.js";

export interface DecideFlags extends ServerFlags, UserSettings {
  readonly policies?: string;
  readonly floor?: string;
  readonly explain?: boolean;
  readonly result?: boolean;
  readonly timeout?: number;
}

/** Prints the decision on the request in `file`, or its explanation, and gives the outcome. */
export async function decideRequest(file: string, flags: DecideFlags): Promise<Outcome> {
  const request = conformTo(ExplainRequest)(parseStrictJson(await readRequest(file)));
  const { policies, explain, json } = flags;
  if (request.caller && policies === undefined && !explain)
    throw new Error("`caller` goes only with --policies or --explain. A service takes it from the token.");
  if (request.user && policies === undefined && !explain)
    throw new Error("`user` goes only with --policies or --explain. A service takes it from `userToken`.");
  // A result is allowed unless a rule objects, so a stray field must not turn a deny into exit status 0.
  if (request.result !== undefined && !flags.result)
    throw new Error(
      "The request holds `result`. Add --result to judge that result, or remove the field to decide the action.",
    );
  if (request.result === undefined && flags.result)
    throw new Error("--result judges the request's `result`, and this request has none.");
  const answer = await (policies === undefined
    ? askService(request, flags)
    : askFolder(request, policies, flags));
  if ("decidedBy" in answer && !json) console.log(explanationLines(answer).join("\n"));
  else printJson(answer);
  return answer.outcome;
}

/** Stops just past the size limit, which the parser then names. */
async function readRequest(file: string): Promise<Buffer> {
  try {
    return await readUpTo(file === "-" ? process.stdin : createReadStream(file), REQUEST_LIMITS.maxBytes);
  } catch (error) {
    throw new Error(`Cannot read the request: ${(error as Error).message}`, { cause: error });
  }
}

async function askService(request: ExplainRequest, flags: DecideFlags): Promise<Decision | Explanation> {
  const { url, token, explain, timeout: timeoutMs = 5 * SECOND } = flags;
  if (explain) {
    const { withAdmin } = await import("./admin/connect.js");
    return withAdmin({ url, token, timeoutMs }, (admin) => admin.explain(request));
  }
  const { createClient } = await import("../client/index.js");
  const client = createClient({ url, token: token || undefined, timeoutMs });
  const { result, ...asked } = request;
  const decision = await (result === undefined
    ? client.decide(asked)
    : client.decideResult({ ...asked, result }));
  await client.close();
  return decision;
}

async function askFolder(
  request: ExplainRequest,
  dir: string,
  flags: DecideFlags,
): Promise<Decision | Explanation> {
  const { loadPolicyFolder } = await import("./load-folder.js");
  const { decideOnce } = await import("../authoring/decide-once.js");
  return decideOnce(await loadPolicyFolder(dir, flags.floor), request, flags);
}
