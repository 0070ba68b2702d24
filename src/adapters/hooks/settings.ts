import { resolve } from "node:path";
import { MINUTE, SECOND } from "../../protocol/duration.js";
import type { JsonObject } from "../../protocol/json.js";
import { type HostName, HOSTS } from "./hosts.js";
import { type HookOptions, lifetimeMs } from "./options.js";

// The host's timeout lets the tool run, so it must also outlast what no timer of the hook can cut short:
// a slow start, or an exit that waits for a stuck DNS lookup.
const MARGIN_MS = 10 * MINUTE;

/** The host's settings that run `program` as a hook with these options. They never hold a token. */
export function settingsFor(host: HostName, options: HookOptions, program: readonly string[]): JsonObject {
  const seconds = Math.ceil((lifetimeMs(options) + MARGIN_MS) / SECOND);
  return HOSTS[host].settings(commandFor(host, options, program), seconds);
}

function commandFor(host: HostName, options: HookOptions, program: readonly string[]): string {
  const { url, policies, state, tokenFile, subject, session, prefix, timeout, wait } = options;
  const flags = Object.entries({
    url: policies === undefined ? url : undefined,
    policies: policies && resolve(policies),
    state: state && resolve(state),
    "token-file": tokenFile && resolve(tokenFile),
    subject,
    session,
    prefix,
    timeout: `${timeout}ms`,
    wait: wait > 0 ? `${wait}ms` : undefined,
  }).flatMap(([flag, value]) => (value === undefined ? [] : [`--${flag}`, value]));
  return [...program, "hook", host, ...flags].map(shellWord).join(" ");
}

function shellWord(text: string): string {
  return /^[\w@:,./+-]+$/.test(text) ? text : `'${text.replaceAll("'", String.raw`'\''`)}'`;
}
