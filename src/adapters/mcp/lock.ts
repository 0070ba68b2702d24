import { readFile } from "node:fs/promises";
import type { Tool } from "@modelcontextprotocol/client";
import { canonicalJson } from "../../protocol/digest.js";
import { followFile } from "../../protocol/follow-file.js";
import { isJsonObject, type Json, type JsonObject } from "../../protocol/json.js";
import { escapeHidden, printable } from "../../protocol/printable.js";

/** What a model reads of a tool, and what a host goes by. */
const PINNED = ["title", "description", "annotations", "inputSchema", "outputSchema"] as const;

/** What was reviewed of one server. */
export interface Pins {
  readonly instructions: Json | undefined;
  readonly tools: ReadonlyMap<string, JsonObject>;
}

/** By the server's name. */
export type Lock = ReadonlyMap<string, Pins>;

/** The name of a server that is not one of several. */
export const ONLY_SERVER = "default";

export function pinOf(tool: Tool): JsonObject {
  const pin = { ...tool, description: linesOf(tool.description) };
  return Object.fromEntries(
    PINNED.flatMap((key) => (pin[key] === undefined ? [] : [[key, pin[key] as Json]])),
  );
}

export function pinsOf(tools: readonly Tool[], instructions: string | undefined): Pins {
  return {
    instructions: linesOf(instructions),
    tools: new Map(tools.map((tool) => [tool.name, pinOf(tool)])),
  };
}

/** A text of several lines is a list of them, so that a review shows which one changed. */
function linesOf(text: string | undefined): Json | undefined {
  return text?.includes("\n") ? text.split("\n") : text;
}

/** The parts in which a tool differs from its pin. */
export function differences(pinned: JsonObject, current: JsonObject): string[] {
  return PINNED.filter((key) => canonicalJson(pinned[key]) !== canonicalJson(current[key]));
}

export function holdsInstructions(pins: Pins | undefined, instructions: string): boolean {
  return canonicalJson(pins?.instructions) === canonicalJson(linesOf(instructions));
}

/** In a fixed order, and with every hidden character spelled out. */
export function lockText(lock: Lock): string {
  const sorted = <Value>(map: ReadonlyMap<string, Value>): [string, Value][] =>
    [...map].sort(([a], [b]) => (a < b ? -1 : 1));
  const servers = sorted(lock).map(
    ([name, { instructions, tools }]) =>
      [name, { instructions, tools: Object.fromEntries(sorted(tools)) }] as const,
  );
  return `${escapeHidden(JSON.stringify({ failshutLock: 1, servers: Object.fromEntries(servers) }, undefined, 2))}\n`;
}

export async function readLockText(path: string): Promise<string> {
  try {
    return new TextDecoder("utf-8", { fatal: true }).decode(await readFile(path));
  } catch (cause) {
    throw new Error(`The lock \`${printable(path)}\` cannot be read: ${(cause as Error).message}`, { cause });
  }
}

export function parseLock(path: string, text: string): Lock {
  const members = (value: Json | undefined): [string, JsonObject][] => {
    if (isJsonObject(value) && Object.values(value).every(isJsonObject))
      return Object.entries(value as Record<string, JsonObject>);
    throw new Error("it lacks `servers` or their `tools`");
  };
  try {
    const { failshutLock, servers } = Object(JSON.parse(text)) as JsonObject;
    if (failshutLock !== 1) throw new Error('it does not say `"failshutLock": 1`');
    return new Map(
      members(servers).map(([name, { instructions, tools }]) => [
        name,
        { instructions, tools: new Map(members(tools)) },
      ]),
    );
  } catch (cause) {
    const problem = (cause as Error).message;
    throw new Error(`\`${printable(path)}\` is not a lock that \`failshut pin\` wrote: ${problem}`, {
      cause,
    });
  }
}

/** A lock as its file has it now. While the file is broken or gone, nothing is pinned. */
export class LockFile {
  readonly #path: string;
  #text: string | undefined;
  #lock: Lock;

  private constructor(path: string, text: string) {
    this.#path = path;
    this.#text = text;
    this.#lock = parseLock(path, text);
  }

  static async open(path: string): Promise<LockFile> {
    return new LockFile(path, await readLockText(path));
  }

  /** As of the last `refresh`. */
  pinsOf(server = ONLY_SERVER): Pins | undefined {
    return this.#lock.get(server);
  }

  /** Never rejects. */
  async refresh(): Promise<void> {
    try {
      const text = await readLockText(this.#path);
      if (text !== this.#text) [this.#text, this.#lock] = [text, parseLock(this.#path, text)];
    } catch {
      [this.#text, this.#lock] = [undefined, new Map()];
    }
  }

  /** Tells of each change to the file, with the cause if it has left the file unusable. */
  follow(onReload: (cause: string | undefined) => void, signal: AbortSignal): void {
    const apply = async (text: string): Promise<void> => {
      await this.refresh();
      parseLock(this.#path, text);
    };
    void followFile(this.#text ?? "", { read: () => readLockText(this.#path), apply, onReload, signal });
  }
}
