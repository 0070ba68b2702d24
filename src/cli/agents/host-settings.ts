// A coding agent's settings file, which is the user's: only the hook's own entry is ever changed.
import {
  chmodSync,
  existsSync,
  mkdirSync,
  readFileSync,
  realpathSync,
  renameSync,
  statSync,
  writeFileSync,
} from "node:fs";
import { homedir } from "node:os";
import { dirname, join, resolve } from "node:path";
import { isDeepStrictEqual } from "node:util";
import { type Host, type HostName, HOSTS } from "../../adapters/hooks/hosts.js";
import { isJsonObject, type Json, type JsonObject } from "../../protocol/json.js";
import { parseStrictJson } from "../../protocol/strict-json.js";

export interface SettingsFile {
  readonly path: string;
  /** Undefined if there is no file. */
  readonly text: string | undefined;
  readonly settings: JsonObject;
}

const OWN_COMMAND = /(?:failshut|\/cli\/main\.js)'? hook (?:claude-code|codex|gemini|cursor)\b/;

/** Throws with the cause if the file is not one that a hook can be added to. */
export function readSettings(name: HostName): SettingsFile {
  const { settingsFile, movedBy, event }: Host = HOSTS[name];
  const moved = movedBy && process.env[movedBy[0]];
  const path = moved ? resolve(moved, movedBy[1]) : join(homedir(), settingsFile.slice(1));
  if (!existsSync(path)) return { path, text: undefined, settings: {} };
  try {
    const bytes = readFileSync(path);
    const text = bytes.toString();
    const settings = text.trim() === "" ? {} : parseStrictJson(bytes);
    if (!isJsonObject(settings)) throw new Error("It is not a JSON object.");
    const { hooks = {} } = settings;
    if (!isJsonObject(hooks)) throw new Error("`hooks` is not an object.");
    if (!Array.isArray(hooks[event] ?? [])) throw new Error(`\`hooks.${event}\` is not a list.`);
    return { path, text, settings };
  } catch (cause) {
    throw new Error(`${path} cannot be read, and was left as it is. ${(cause as Error).message}`, { cause });
  }
}

function entriesIn({ hooks }: JsonObject, host: HostName): readonly Json[] {
  return ((hooks as JsonObject | undefined)?.[HOSTS[host].event] ?? []) as readonly Json[];
}

/** Cursor lists its hooks directly, and the others in groups. */
function hooksIn(entry: Json): readonly Json[] {
  return isJsonObject(entry) && Array.isArray(entry.hooks) ? entry.hooks : [entry];
}

function isOwn(hook: Json): hook is { command: string } {
  return isJsonObject(hook) && typeof hook.command === "string" && OWN_COMMAND.test(hook.command);
}

/** The command with which these settings run failshut's hook. */
export function ownCommand(settings: JsonObject, host: HostName): string | undefined {
  return entriesIn(settings, host).flatMap(hooksIn).find(isOwn)?.command;
}

export function withoutHook(settings: JsonObject, host: HostName): JsonObject {
  const entries = entriesIn(settings, host).flatMap((entry, at, all) => {
    const others = hooksIn(entry).filter((hook) => !isOwn(hook));
    if (others.length === hooksIn(entry).length) return [entry];
    // Codex trusts a hook by its position, so an empty group keeps the later ones in theirs.
    const holdsPlace = host === "codex" && at < all.length - 1;
    return others.length === 0 && !holdsPlace ? [] : [{ ...(entry as JsonObject), hooks: others }];
  });
  const hooks = withField(settings.hooks as JsonObject, HOSTS[host].event, entries);
  return withField(settings, "hooks", hooks);
}

/** Leaves out a field that is empty. */
function withField(object: JsonObject | undefined, key: string, value: JsonObject | Json[]): JsonObject {
  const fields = Object.entries({ ...object, [key]: value });
  return Object.fromEntries(fields.filter(([name]) => name !== key || Object.keys(value).length > 0));
}

/** The settings with the hook of `added`, in place of any earlier one. */
export function withHook(settings: JsonObject, host: HostName, added: JsonObject): JsonObject {
  const entries = updatedInPlace(entriesIn(settings, host), entriesIn(added, host)[0] as JsonObject) ?? [
    ...entriesIn(withoutHook(settings, host), host),
    ...entriesIn(added, host),
  ];
  const hooks = withField(settings.hooks as JsonObject, HOSTS[host].event, entries);
  return { ...settings, ...added, hooks };
}

/** Undefined unless there is one earlier hook, in a group that matches the same tools. */
function updatedInPlace(entries: readonly Json[], fresh: JsonObject): Json[] | undefined {
  const [earlier, ...more] = entries.flatMap(hooksIn).filter(isOwn);
  const group = earlier && (entries.find((entry) => hooksIn(entry).includes(earlier)) as JsonObject);
  if (!group || group === earlier || more.length > 0 || group.matcher !== fresh.matcher) return undefined;
  const hooks = hooksIn(group).flatMap((hook) => (hook === earlier ? hooksIn(fresh) : [hook]));
  return entries.map((entry) => (entry === group ? { ...group, hooks } : entry));
}

/** Whether a hook that is not failshut's has lost its position. */
export function movesOthers(before: JsonObject, after: JsonObject, host: HostName): boolean {
  const groups = entriesIn(after, host).map(hooksIn);
  return entriesIn(before, host).some((entry, group) =>
    hooksIn(entry).some((hook, at) => !isOwn(hook) && !isDeepStrictEqual(hook, groups[group]?.[at])),
  );
}

/** The settings, indented as the file was. */
export function textFor(settings: JsonObject, { text = "" }: SettingsFile): string {
  const json = `${JSON.stringify(settings, undefined, /^[ \t]+(?=")/m.exec(text)?.[0] ?? 2)}\n`;
  return text.includes("\r\n") ? json.replaceAll("\n", "\r\n") : json;
}

/** Replaces a file all at once. A link stays a link, and the mode stays too. */
export function replaceFile(path: string, text: string): void {
  const real = existsSync(path) ? realpathSync(path) : path;
  const draft = join(dirname(real), `.failshut-${process.pid}`);
  mkdirSync(dirname(real), { recursive: true });
  writeFileSync(draft, text, { mode: 0o600 });
  if (existsSync(real)) chmodSync(draft, statSync(real).mode);
  renameSync(draft, real);
}
