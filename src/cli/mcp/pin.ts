import { existsSync } from "node:fs";
import { mkdir, rename, writeFile } from "node:fs/promises";
import { dirname } from "node:path";
import {
  differences,
  type Lock,
  lockText,
  ONLY_SERVER,
  parseLock,
  type Pins,
  pinsOf,
  readLockText,
} from "../../adapters/mcp/lock.js";
import { sift } from "../../adapters/mcp/tools.js";
import { Checker } from "../../checks/index.js";
import type { InjectionCheck } from "../../policy/check-model.js";
import { canonicalJson } from "../../protocol/digest.js";
import { isJsonObject, type Json } from "../../protocol/json.js";
import { quoted } from "../../protocol/printable.js";
import type { ToolList } from "../init/tool-list.js";
import { printLine, printWarning } from "../output.js";

/** What a lock would hold for these servers, with a warning for each text that may be aimed at the model. */
export async function lockFor(lists: readonly ToolList[]): Promise<Lock> {
  const lock = new Map<string, Pins>();
  for (const { server, tools, instructions } of lists) {
    const pins = pinsOf(sift(tools).tools, instructions);
    lock.set(server ?? ONLY_SERVER, pins);
    const of = server === undefined ? "" : ` of ${quoted(server)}`;
    await warnOfInjection(`The instructions${of}`, instructions);
    for (const [name, pin] of pins.tools) {
      const description = [pin.description ?? []].flat() as string[];
      await warnOfInjection(`The tool ${quoted(name)}${of}`, { ...pin, description: description.join("\n") });
    }
  }
  return lock;
}

const INJECTION: InjectionCheck = {
  kind: "injection",
  id: "injection",
  name: "injection",
  threshold: 0.5,
  accumulate: false,
  skipWhenUnavailable: undefined,
};
const MAX_CHECK_MS = 10_000;
const checker = new Checker({});

async function warnOfInjection(label: string, content: Json | undefined): Promise<void> {
  if (content === undefined) return;
  const result = (await checker.run([INJECTION], content, performance.now() + MAX_CHECK_MS)).get(
    INJECTION.id,
  );
  if (result?.status !== "done") printWarning(`${label} could not be checked for a prompt injection.`);
  else if (result.found)
    printWarning(
      `${label} may hold a prompt injection (${[...result.kinds].join(", ")}). Read it in the lock.`,
    );
}

/** Pins these servers, and keeps the pins of any other. Returns whether anything differed, or could not be compared. */
export async function pin(
  path: string,
  lists: readonly ToolList[],
  { isTrial, unusable }: { isTrial: boolean; unusable: readonly string[] },
): Promise<boolean> {
  const before: Lock = existsSync(path) ? parseLock(path, await readLockText(path)) : new Map();
  for (const { server, tools } of lists)
    for (const note of sift(tools).notes) printWarning(server === undefined ? note : `${server}: ${note}`);
  const current = await lockFor(lists);
  const changes = [...current].flatMap(([server, pins]) =>
    changesIn(before.get(server), pins, server === ONLY_SERVER ? "" : `${server}: `),
  );
  const unchecked = unusable.filter((server) => before.has(server) && !current.has(server));
  for (const server of unchecked)
    printWarning(`The server ${quoted(server)} is pinned, and was not checked.`);
  changes.forEach(printLine);
  if (changes.length === 0) printLine("Nothing has changed.");
  if (!isTrial && (changes.length > 0 || !existsSync(path))) {
    await mkdir(dirname(path), { recursive: true });
    // A running gateway must not read half of it.
    await writeFile(`${path}.${process.pid}`, lockText(new Map([...before, ...current])), { flag: "wx" });
    await rename(`${path}.${process.pid}`, path);
    printLine(`Wrote ${path}.`);
  }
  return changes.length > 0 || unchecked.length > 0;
}

function changesIn(before: Pins | undefined, after: Pins, label: string): string[] {
  const lines: string[] = [];
  if (canonicalJson(before?.instructions) !== canonicalJson(after.instructions))
    lines.push(
      `${label}changed the instructions`,
      ...differingLines(before?.instructions, after.instructions),
    );
  for (const [name, tool] of after.tools) {
    const old = before?.tools.get(name);
    if (old === undefined)
      lines.push(`${label}added ${name}`, ...differingLines(undefined, tool.description));
    else if (differences(old, tool).length > 0)
      lines.push(`${label}changed ${name}`, ...differingLines(old, tool));
  }
  for (const name of before?.tools.keys() ?? [])
    if (!after.tools.has(name)) lines.push(`${label}removed ${name}`);
  return lines;
}

function differingLines(before: Json | undefined, after: Json | undefined): string[] {
  const [old, fresh] = [new Set(leavesOf(before, [])), new Set(leavesOf(after, []))];
  return [
    ...[...old].filter((line) => !fresh.has(line)).map((line) => `  - ${line}`),
    ...[...fresh].filter((line) => !old.has(line)).map((line) => `  + ${line}`),
  ];
}

/** A line for each plain value. Items have no index, so that one which is put in does not change the rest. */
function leavesOf(value: Json | undefined, path: string[]): string[] {
  if (value === undefined) return [];
  if (Array.isArray(value) && value.length > 0) return value.flatMap((item) => leavesOf(item, path));
  const members = isJsonObject(value) ? Object.entries(value) : [];
  if (members.length > 0) return members.flatMap(([key, member]) => leavesOf(member, [...path, key]));
  return [(path.length > 0 ? `${path.join(".")}: ` : "") + JSON.stringify(value)];
}
