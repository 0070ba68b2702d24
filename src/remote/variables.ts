import type { Check, Lookup } from "../policy/index.js";
import { RemoteFailure } from "./failure.js";

export type Environment = Readonly<Record<string, string | undefined>>;

/** The environment variables that a check or a lookup reads. */
export function variablesOf(reader: Check | Lookup): readonly string[] {
  switch (reader.kind) {
    case "canary":
      return reader.env;
    case "http":
    case "azure_content_safety":
    case "lookup":
      return reader.keyEnv === undefined ? [] : [reader.keyEnv];
    case "secrets":
    case "pii":
    case "injection":
      return [];
  }
}

/** A variable's value without the line end that secret files leave on it. Blank counts as not set. */
export function readVariable(environment: Environment, name: string): string | undefined {
  const value = Object.hasOwn(environment, name) ? environment[name]?.trim() : undefined;
  return value === "" ? undefined : value;
}

/** The key in a variable. Throws a `RemoteFailure` unless it can travel in a header. */
export function readKey(environment: Environment, name: string): string {
  const key = readVariable(environment, name);
  if (key === undefined || /[^ -~]/.test(key)) throw new RemoteFailure("misconfigured");
  return key;
}

/** The header for the bearer token in `keyEnv`, if one is named. */
export function bearerIn(environment: Environment, keyEnv: string | undefined): Record<string, string> {
  return keyEnv === undefined ? {} : { authorization: `Bearer ${readKey(environment, keyEnv)}` };
}
