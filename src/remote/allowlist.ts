import type { Check, Lookup } from "../policy/index.js";
import { quoted } from "../protocol/printable.js";
import { wildcard } from "../protocol/wildcard.js";
import { type Environment, readVariable, variablesOf } from "./variables.js";

/** What the operator lets a published bundle use. */
export interface Allowed {
  /** Each `host`, for any port, or `host:port`. `*` stands for any text. */
  readonly hosts: readonly string[];
  /** Exact names. */
  readonly variables: readonly string[];
}

/** A message for each host and environment variable that these use and the operator has not listed. */
export function forbiddenUses(readers: readonly (Check | Lookup)[], allowed: Allowed): string[] {
  return readers.flatMap((reader) => {
    const hostUses = "url" in reader ? forbiddenHost(reader.url, allowed.hosts) : [];
    const variableUses = variablesOf(reader)
      .filter((name) => !allowed.variables.includes(name))
      .map((name) => `reads the environment variable ${quoted(name)}, which \`--check-env\` does not list`);
    return [...hostUses, ...variableUses].map((use) => `${subjectOf(reader)} ${use}.`);
  });
}

/** A message for each environment variable that these read and that is unset or blank. */
export function missingVariables(readers: readonly (Check | Lookup)[], environment: Environment): string[] {
  return readers.flatMap((reader) =>
    variablesOf(reader)
      .filter((name) => readVariable(environment, name) === undefined)
      .map(
        (name) => `${subjectOf(reader)} reads the environment variable ${quoted(name)}, which is not set.`,
      ),
  );
}

function subjectOf({ kind, name }: Check | Lookup): string {
  return `The ${kind === "lookup" ? "lookup" : "check"} ${quoted(name)}`;
}

function forbiddenHost(written: string, hosts: readonly string[]): string[] {
  const url = URL.parse(written);
  if (url === null || !/^https?:$/.test(url.protocol)) return ["has a `url` that is not HTTP or HTTPS"];
  const address = `${url.hostname}:${url.port || (url.protocol === "https:" ? 443 : 80)}`;
  const listed = hosts.some((host) =>
    wildcard(host.toLowerCase())(/:[\d*]+$/.test(host) ? address : url.hostname),
  );
  return listed ? [] : [`calls ${quoted(address)}, which \`--check-hosts\` does not list`];
}
