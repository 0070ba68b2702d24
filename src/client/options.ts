import type { Registry } from "prom-client";
import { DEFAULT_PORT, DEFAULT_TIMEOUT_MS, MAX_TIMEOUT_MS } from "../protocol/constants.js";
import type { Decision } from "../protocol/decision.js";
import { quoted } from "../protocol/printable.js";
import type { DecisionRequest } from "./request.js";

/** How to reach the service, and how to watch what it decides. */
export interface ClientOptions {
  /** May include a path prefix. Defaults to `FAILSHUT_URL`, then `http://127.0.0.1:7480`. */
  url?: string | URL;
  /** A function is called for every request, within its deadline. Defaults to `FAILSHUT_TOKEN`. */
  token?: string | (() => string | Promise<string>);
  /** One deadline over token, queue, connection, headers and body. Defaults to 1000. */
  timeoutMs?: number;
  /** PEM certificates to trust in place of the public authorities. */
  ca?: string | Buffer | (string | Buffer)[];
  /** Sees every decision, also those that the client made itself, but no permit. It can change none of them. */
  onDecision?: (decision: Decision, request: DecisionRequest) => unknown;
  /** A prom-client registry to hold the `failshut_client_*` counters. */
  metrics?: Pick<Registry, "getSingleMetric" | "registerMetric">;
}

/** What a client needs whatever its transport. */
export interface SharedSettings extends Pick<ClientOptions, "onDecision" | "metrics"> {
  timeoutMs: number;
}

export interface Settings extends SharedSettings, Pick<ClientOptions, "token" | "ca"> {
  url: URL;
}

const NAMES = ["url", "token", "timeoutMs", "ca", "onDecision", "metrics"];

/** Fills in the defaults. Throws a TypeError that names the first bad option. */
export function readOptions(options: ClientOptions, environment: NodeJS.ProcessEnv): Settings {
  const shared = readSharedOptions(options, NAMES);
  const {
    url = environment.FAILSHUT_URL || `http://127.0.0.1:${DEFAULT_PORT}`,
    token = environment.FAILSHUT_TOKEN || undefined,
    ca,
  } = options;
  demand(
    token === undefined || typeof token === "function" || isToken(token),
    "`token` (or FAILSHUT_TOKEN) must be visible ASCII without spaces, or a function that gives such text.",
  );
  demand(
    ca === undefined || String(ca).includes("-----BEGIN "),
    "`ca` must hold PEM certificates, not the name of a file.",
  );
  return { ...shared, url: readUrl(url), token, ca };
}

/** Like `readOptions`, for options that may have only the given `names`. */
export function readSharedOptions(
  options: Partial<SharedSettings>,
  names: readonly string[],
): SharedSettings {
  demand(
    typeof options === "object" && options !== null,
    `The options must be an object, such as \`{ ${names[0]} }\`.`,
  );
  for (const name of Object.keys(options)) {
    demand(names.includes(name), `There is no option ${quoted(name)}. The options are ${names.join(", ")}.`);
  }
  const { timeoutMs = DEFAULT_TIMEOUT_MS, onDecision, metrics } = options;
  demand(
    typeof timeoutMs === "number" && timeoutMs >= 1 && timeoutMs <= MAX_TIMEOUT_MS,
    `\`timeoutMs\` must be a number from 1 to ${MAX_TIMEOUT_MS}.`,
  );
  demand(onDecision === undefined || typeof onDecision === "function", "`onDecision` must be a function.");
  demand(
    metrics === undefined || typeof metrics?.registerMetric === "function",
    "`metrics` must be a prom-client registry.",
  );
  return { timeoutMs, onDecision, metrics };
}

/** Whether text fits in a header. Space around it, such as a file's last line break, does not count. */
export function isToken(token: unknown): token is string {
  return typeof token === "string" && /^[!-~]+$/.test(token.trim());
}

// The messages never quote the URL, which may hold a password.
function readUrl(given: string | URL): URL {
  const url = URL.parse(String(given));
  demand(
    url?.protocol === "http:" || url?.protocol === "https:",
    "`url` (or FAILSHUT_URL) must be a URL that starts with http:// or https://.",
  );
  demand(
    url.username + url.password + url.search + url.hash === "",
    "`url` (or FAILSHUT_URL) must have no credentials, query or fragment. Pass a credential as `token`.",
  );
  return url;
}

/** Throws a TypeError for a bad option. */
export function demand(condition: boolean, message: string): asserts condition {
  if (!condition) throw new TypeError(message);
}
