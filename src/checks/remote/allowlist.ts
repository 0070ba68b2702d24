import type { Check } from "../../policy/check-model.js";
import { quoted } from "../../protocol/printable.js";
import { wildcard } from "../../protocol/wildcard.js";
import { isRemote } from "../checker.js";
import { readVariable, variablesOf, type Environment } from "../variables.js";

/** What the operator lets a published bundle use. */
export interface Allowed {
  /** Each `host`, for any port, or `host:port`. `*` stands for any text. */
  readonly hosts: readonly string[];
  /** Exact names. */
  readonly variables: readonly string[];
}

/** A message for each host and environment variable that `checks` use and the operator has not listed. */
export function forbiddenUses(checks: readonly Check[], allowed: Allowed): string[] {
  return checks.flatMap((check) => {
    const hostUses = isRemote(check) ? forbiddenHost(check.url, allowed.hosts) : [];
    const variableUses = variablesOf(check)
      .filter((name) => !allowed.variables.includes(name))
      .map((name) => `reads the environment variable ${quoted(name)}, which \`--check-env\` does not list`);
    return [...hostUses, ...variableUses].map((use) => `The check ${quoted(check.name)} ${use}.`);
  });
}

/** A message for each environment variable that `checks` read and that is unset or blank. */
export function missingVariables(checks: readonly Check[], environment: Environment): string[] {
  return checks.flatMap((check) =>
    variablesOf(check)
      .filter((name) => readVariable(environment, name) === undefined)
      .map(
        (name) =>
          `The check ${quoted(check.name)} reads the environment variable ${quoted(name)}, which is not set.`,
      ),
  );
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
