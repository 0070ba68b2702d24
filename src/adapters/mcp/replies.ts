import {
  type CallToolResult,
  INTERNAL_ERROR,
  isCallToolResult,
  ProtocolError,
  type Result,
} from "@modelcontextprotocol/server";
import type { Guarded } from "./guarded.js";

/** Outside the range that JSON-RPC and MCP keep for themselves. */
const STOPPED = -31403;

/** What a host can read of a call that gave no result. */
const META_KEY = "failshut/result";

/** The text of an `isError` result from a tool that may have done some of its work by then. */
export class PartlyDone extends Error {}

/** A tool's error is a result, so that the model gets to read it. */
export function toolReply(relayed: Guarded): CallToolResult {
  const value = valueOf(relayed);
  if (value === undefined) {
    // A clean failure's text helps a model to correct itself. Any other could talk it into a repeat.
    const isKeptBack =
      relayed.status === "outcome_unknown" && !(relayed.unchecked.error instanceof PartlyDone);
    const text = isKeptBack ? relayed.message : textOf(relayed);
    return toolError(text, metaOf(relayed));
  }
  const { value: sent } = relayed.unchecked;
  // What the server itself wrote amiss is for the client to judge.
  if (value === sent || isCallToolResult(value) || !isCallToolResult(sent)) return { content: [], ...value };
  const text = `${relayed.message} Do not repeat it. Its result is withheld, as redaction left it unreadable.`;
  return toolError(text, { ...metaOf(relayed), status: "withheld" });
}

export function invalidArgumentsReply(problem: string): CallToolResult {
  const text = `The arguments were refused, and the action did not run. ${problem}`;
  return toolError(text, { status: "denied", reason: "invalid_arguments" });
}

/** Resources, prompts and questions have no result that stands for an error. */
export function valueOrThrow(relayed: Guarded): Result {
  const value = valueOf(relayed);
  if (value !== undefined) return value;
  const { error } = relayed.unchecked;
  const code = !errorOf(relayed) ? STOPPED : error instanceof ProtocolError ? error.code : INTERNAL_ERROR;
  throw new ProtocolError(code, textOf(relayed), { [META_KEY]: metaOf(relayed) });
}

function toolError(text: string, meta: object): CallToolResult {
  return { isError: true, content: [{ type: "text", text }], _meta: { [META_KEY]: meta } };
}

function valueOf(relayed: Guarded): Result | undefined {
  return relayed.status === "completed" || relayed.status === "failed" ? relayed.value : undefined;
}

function errorOf(relayed: Guarded): Error | undefined {
  if (relayed.status !== "failed" && relayed.status !== "outcome_unknown") return undefined;
  return relayed.error as Error | undefined;
}

function textOf(relayed: Guarded): string {
  if (relayed.status === "pending_approval") {
    return `${relayed.message} Once it is approved, make the same call again.`;
  }
  const error = errorOf(relayed);
  return error ? `${relayed.message} ${error.message}` : relayed.message;
}

function metaOf({ status, decision }: Guarded): object {
  const approvalId = decision.outcome === "pending_approval" ? decision.approval.id : undefined;
  return { status, reason: decision.reason.code, decisionId: decision.id, approvalId };
}
