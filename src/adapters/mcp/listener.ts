import {
  INVALID_REQUEST,
  type JSONRPCMessage,
  PARSE_ERROR,
  parseJSONRPCMessage,
  type Server,
  type ServerEvent,
  type ServerEventBus,
} from "@modelcontextprotocol/server";
import { isJsonObject, type Json } from "../../protocol/json.js";
import { JsonError, parseStrictJson, REQUEST_LIMITS } from "../../protocol/strict-json.js";

/** What the gateway has to offer its clients, over any transport. */
export interface GatedServers {
  /** A gated server for one connection, session or request. */
  readonly createServer: () => Server;
  /** Changes to the upstream's lists. */
  readonly changes: ServerEventBus;
}

/** The side of the gateway that clients talk to. */
export interface Listener {
  readonly url?: string;
  /** Settles when no client can come any more. */
  readonly ended: Promise<unknown>;
  /** Cancels the calls in progress. */
  close(): Promise<void>;
}

/** Tells a client that a list has changed. One that has gone does not need to know. */
export function notifyListChanged(server: Server, { kind }: ServerEvent): void {
  const method = `notifications/${kind.replace("_", "/")}`;
  server.notification({ method }).catch(() => {});
}

/** A message past the limit is still read up to this size, so that its refusal can carry its id. */
export const MAX_READ_BYTES = 4 * REQUEST_LIMITS.maxBytes;

export interface ErrorReply {
  readonly jsonrpc: "2.0";
  readonly id: string | number | null;
  readonly error: { readonly code: number; readonly message: string };
}

export function errorReply(code: number, message: string, id: ErrorReply["id"] = null): ErrorReply {
  return { jsonrpc: "2.0", id, error: { code, message } };
}

export type Received =
  | { readonly kind: "message"; readonly message: JSONRPCMessage }
  | { readonly kind: "refused"; readonly reply: ErrorReply };

export const TOO_LARGE = errorReply(
  INVALID_REQUEST,
  `The JSON is larger than ${REQUEST_LIMITS.maxBytes} bytes.`,
);

/** One message from a client, unless two MCP servers could read it differently. */
export function readMessage(bytes: Uint8Array): Received {
  try {
    const value = parseStrictJson(bytes);
    if (Array.isArray(value)) throw new JsonError("Batches are not accepted. Send one message at a time.");
    refuseLookalikeKeys(value);
    return { kind: "message", message: parseJSONRPCMessage(value) };
  } catch (error) {
    const cause = error instanceof JsonError ? error.message : "This is not a JSON-RPC message.";
    return { kind: "refused", reply: refusalOf(bytes, cause) };
  }
}

/** Go's JSON decoder, among others, takes `path`, `Path` and `PATH` for one field, and `ſ` for `s`. */
export function foldCase(key: string): string {
  return key.toLowerCase().toUpperCase();
}

function refuseLookalikeKeys(value: Json): void {
  if (typeof value !== "object" || value === null) return;
  if (!Array.isArray(value)) {
    const keys = Object.keys(value);
    if (new Set(keys.map(foldCase)).size < keys.length) {
      throw new JsonError("The JSON has an object with keys that differ only in case.");
    }
  }
  Object.values(value).forEach(refuseLookalikeKeys);
}

/** Without the request's id, a client would wait for an answer until its own timeout. */
function refusalOf(bytes: Uint8Array, cause: string): ErrorReply {
  let loose: unknown;
  try {
    loose = JSON.parse(new TextDecoder().decode(bytes));
  } catch {
    return errorReply(PARSE_ERROR, cause);
  }
  const id = isJsonObject(loose) && loose.method !== undefined ? loose.id : null;
  return errorReply(INVALID_REQUEST, cause, typeof id === "string" || typeof id === "number" ? id : null);
}
