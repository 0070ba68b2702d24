import { Type } from "@sinclair/typebox";
import { Value } from "@sinclair/typebox/value";
import type { AzureContentSafetyCheck } from "../../policy/check-model.js";
import type { Json } from "../../protocol/json.js";
import { RemoteFailure } from "../../remote/failure.js";
import type { Send } from "../../remote/send.js";
import type { Finding } from "../result.js";

const API_VERSION = "2024-09-01";
const MAX_SEVERITY = 7;

// Azure counts code points, of which a text never has more than it has UTF-16 units.
const CHUNK_LENGTH = 10_000;
const CHUNK_STRIDE = 9500;

/** The longest text that is analysed, in UTF-16 units. It takes 16 requests. */
export const MAX_AZURE_LENGTH = 150_000;

const Reply = Type.Object({
  categoriesAnalysis: Type.Array(
    Type.Object({ category: Type.String(), severity: Type.Integer({ minimum: 0, maximum: MAX_SEVERITY }) }),
  ),
});

/** Asks Azure AI Content Safety's `text:analyze`. The score is the highest severity, over 7. */
export async function askAzure(
  check: AzureContentSafetyCheck,
  text: string,
  key: string,
  send: Send,
): Promise<Finding> {
  const url = analyzeUrl(check.url);
  const headers = { "ocp-apim-subscription-key": key };
  const options = { categories: [...check.categories], outputType: "EightSeverityLevels" };
  const replies = await Promise.allSettled(
    chunksOf(text).map(async (chunk) =>
      scoresIn(await send({ url, headers, body: { text: chunk, ...options } }), check.categories),
    ),
  );
  const scores = replies.flatMap((reply) => (reply.status === "fulfilled" ? reply.value : []));
  const failures = replies.flatMap((reply): unknown[] => (reply.status === "rejected" ? [reply.reason] : []));
  const kinds = check.categories.filter((kind) =>
    scores.some(({ category, score }) => category === kind && score >= check.threshold),
  );
  const found = kinds.length > 0;
  if (failures.length === 0)
    return { status: "done", found, score: Math.max(0, ...scores.map(({ score }) => score)), kinds };
  // The finding stands. The unread part counts as the worst, or `score > 0.8` could miss what it holds.
  if (found) return { status: "done", found, score: 1, kinds: check.categories };
  // A service that read one chunk is not down, and the caller chose how many there are.
  if (scores.length > 0) throw new RemoteFailure("refused");
  throw failures.find(isNoOutage) ?? failures[0];
}

function isNoOutage(failure: unknown): boolean {
  return failure instanceof RemoteFailure && !["unavailable", "late", "malformed"].includes(failure.cause);
}

function analyzeUrl(endpoint: string): URL {
  const url = new URL(endpoint);
  url.pathname = `${url.pathname.replace(/\/$/, "")}/contentsafety/text:analyze`;
  url.searchParams.set("api-version", API_VERSION);
  return url;
}

/** Overlapping pieces, so that a sentence across a cut is whole in one of them. */
function chunksOf(text: string): string[] {
  const chunks: string[] = [];
  for (let start = 0, end = 0; end < text.length; start += CHUNK_STRIDE) {
    end = start + CHUNK_LENGTH;
    chunks.push(
      text.slice(splitsPair(text, start) ? start + 1 : start, splitsPair(text, end) ? end - 1 : end),
    );
  }
  // White space holds nothing to find, and Azure refuses an empty text.
  return chunks.filter((chunk) => chunk.trim() !== "");
}

function splitsPair(text: string, at: number): boolean {
  const before = text.codePointAt(at - 1);
  return before !== undefined && before > 0xffff;
}

function scoresIn(reply: Json, categories: readonly string[]): { category: string; score: number }[] {
  if (!Value.Check(Reply, reply)) throw new RemoteFailure("refused");
  return categories.map((category) => {
    const [analysis, repeated] = reply.categoriesAnalysis.filter((entry) => entry.category === category);
    if (analysis === undefined || repeated !== undefined) throw new RemoteFailure("refused");
    return { category, score: analysis.severity / MAX_SEVERITY };
  });
}
