import { createReadStream } from "node:fs";
import { open, stat } from "node:fs/promises";
import { basename, join } from "node:path";
import type { JsonObject } from "../protocol/json.js";
import { escapeHidden } from "../protocol/printable.js";
import { LINE_START, parseLink } from "./chain.js";
import { type FileName, formatFileName, listFiles, parseFileName, type Stage } from "./files.js";

/** A file of the trail, or captured standard output, which has no `name`. */
export interface Source {
  readonly path: string;
  readonly name: FileName | undefined;
  readonly bytes: AsyncIterable<Uint8Array>;
}

export interface Line {
  readonly number: number;
  readonly text: string;
  /** The writer stopped in the middle of it, or is still writing it. */
  readonly torn: boolean;
}

export async function isFolder(target: string): Promise<boolean> {
  if (target === "-") return false;
  try {
    return (await stat(target)).isDirectory();
  } catch (error) {
    if ((error as NodeJS.ErrnoException).code !== "ENOENT") throw error;
    throw new Error(`There is no audit trail at ${target}: no such file or folder.`, { cause: error });
  }
}

/** What to read for a folder, a single file, or `-` for standard input. */
export async function* openSources(target: string): AsyncIterable<Source> {
  if (target === "-") {
    yield { path: "standard input", name: undefined, bytes: process.stdin };
  } else if (await isFolder(target)) {
    for (const name of await listFiles(target)) yield await openListed(target, name);
  } else {
    yield { path: target, name: parseFileName(basename(target)), bytes: createReadStream(target) };
  }
}

/** A live writer may have renamed the file since the folder was listed. It is read as it was listed. */
async function openListed(folder: string, name: FileName): Promise<Source> {
  const pathAt = (stage: Stage): string => join(folder, formatFileName({ ...name, stage }));
  const path = pathAt(name.stage);
  const handle = await open(path).catch((error: unknown) =>
    open(pathAt("full"))
      .catch(() => open(pathAt("sealed")))
      .catch(() => Promise.reject(error)),
  );
  return { path, name, bytes: handle.createReadStream() };
}

export async function* readLines(source: Source): AsyncIterable<Line> {
  const decoder = new TextDecoder();
  let number = 0;
  let rest = "";
  for await (const chunk of source.bytes) {
    const pieces = decoder.decode(chunk, { stream: true }).split("\n");
    pieces[0] = rest + pieces[0];
    rest = pieces.pop() ?? "";
    for (const piece of pieces) {
      const text = piece.endsWith("\r") ? piece.slice(0, -1) : piece;
      const restart = source.name ? 0 : findRestart(text);
      number++;
      if (restart > 0) yield { number, text: text.slice(0, restart), torn: true };
      yield { number, text: text.slice(restart), torn: false };
    }
  }
  if (rest !== "") yield { number: number + 1, text: rest, torn: beginsLikeLine(rest) && !parseLink(rest) };
}

/** In captured output, the chain of a restarted writer begins right where the last one was torn. */
function findRestart(text: string): number {
  const start = parseLink(text)?.seq === 1 ? text.lastIndexOf(LINE_START) : 0;
  return start > 0 && beginsLikeLine(text.slice(0, start)) ? start : 0;
}

function beginsLikeLine(text: string): boolean {
  return LINE_START.startsWith(text.slice(0, LINE_START.length));
}

/** The line as an object; undefined unless it is a line of the trail. */
export function parseLine(text: string): JsonObject | undefined {
  try {
    return text.startsWith(LINE_START) ? (JSON.parse(text) as JsonObject) : undefined;
  } catch {
    return undefined;
  }
}

const AFTER_TIME = LINE_START.length + new Date(0).toISOString().length;

/** The content of a line that the trail wrote about itself; undefined for any other. */
export function parseHousekeeping(text: string): JsonObject | undefined {
  return text.startsWith('","event":"trail_', AFTER_TIME) ? parseLine(text) : undefined;
}

/** Every event, chain by chain, without torn lines and the trail's own. It checks no hashes. */
export async function* readTrail(folder: string): AsyncIterable<JsonObject> {
  for await (const source of openSources(folder)) {
    for await (const { number, text, torn } of readLines(source)) {
      if (torn || parseHousekeeping(text)) continue;
      const event = parseLine(text);
      if (!event) throw new Error(`${source.path}:${number}: This is not a line of the audit trail.`);
      yield event;
    }
  }
}

const ID_FIELDS = ["id", "decision", "approval", "grant", "run", "requestId", "traceId"];

/** The events that carry `id` in any id field, oldest first. Damage elsewhere does not hide them. */
export async function findEvents(target: string, id: string): Promise<JsonObject[]> {
  const written = escapeHidden(JSON.stringify(id));
  const found: JsonObject[] = [];
  for await (const source of openSources(target)) {
    for await (const { text } of readLines(source)) {
      const event = text.includes(written) ? parseLine(text) : undefined;
      if (event && ID_FIELDS.some((field) => event[field] === id)) found.push(event);
    }
  }
  return found.sort((a, b) => Date.parse(a.time as string) - Date.parse(b.time as string));
}
