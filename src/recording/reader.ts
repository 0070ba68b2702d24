import { open, readdir, stat } from "node:fs/promises";
import { join } from "node:path";
import { TypeCompiler } from "@sinclair/typebox/compiler";
import { counted, someOf } from "../policy/wording.js";
import { isJsonObject } from "../protocol/json.js";
import { printable, quoted } from "../protocol/printable.js";
import { RECORD_VERSION, RequestRecord } from "./format.js";

const SHAPE = TypeCompiler.Compile(RequestRecord);
/** Several times the largest record, so that a file with no line ends cannot fill the memory. */
const LONGEST_LINE = 64 * 1024 * 1024;

export interface Reading {
  readonly team: string;
  /** Hears of each line that is no record, which is then skipped. */
  readonly onSkipped: (place: string, why: string) => void;
  /** Hears at the end which other teams have records there, if any has. */
  readonly onOtherTeams?: (teams: string[]) => void;
  /** Hears how much has been read, from 0 to 1. */
  readonly onProgress?: (share: number) => void;
}

/** One team's records in a folder or a file, some at a time. Rejects at the end if there were none. */
export async function* readRecords(target: string, reading: Reading): AsyncIterable<RequestRecord[]> {
  const { team, onSkipped, onOtherTeams, onProgress } = reading;
  const files = await filesAt(target);
  const size = files.reduce((sum, file) => sum + file.size, 0);
  const teams = new Set<string>();
  let done = 0;
  for (const { path } of files) {
    let number = 0;
    for await (const { lines, bytes, isLast } of linesOf(path)) {
      const records: RequestRecord[] = [];
      for (const line of lines) {
        number++;
        const record = parse(line);
        if (typeof record === "object") {
          teams.add(record.team);
          if (record.team === team) records.push(record);
        } else if (line.trim() !== "") {
          onSkipped(`${path}:${number}`, isLast ? "the last line is torn" : record);
        }
      }
      onProgress?.(Math.min(1, (done += bytes) / size));
      yield records;
    }
  }
  if (teams.delete(team)) return teams.size > 0 ? onOtherTeams?.([...teams].sort()) : undefined;
  const help =
    teams.size > 0
      ? `It has those of ${counted(teams.size, "team")}, ${someOf([...teams].sort())}: name one with --team.`
      : "`failshut serve --record DIR` writes them.";
  throw new Error(
    `${printable(target)} holds no records${teams.size > 0 ? ` of ${quoted(team)}` : ""}. ${help}`,
  );
}

async function filesAt(target: string): Promise<{ path: string; size: number }[]> {
  const found = await stat(target).catch(unlessMissing);
  if (found === undefined)
    throw new Error(`There are no records at ${printable(target)}: no such file or folder.`);
  if (!found.isDirectory()) return [{ path: target, size: found.size }];
  const paths = (await readdir(target))
    .filter((name) => name.endsWith(".jsonl"))
    .sort()
    .map((name) => join(target, name));
  return Promise.all(
    paths.map(async (path) => ({ path, size: (await stat(path).catch(unlessMissing))?.size ?? 0 })),
  );
}

/** A running service deletes its oldest files. */
function unlessMissing(error: NodeJS.ErrnoException): undefined {
  if (error.code !== "ENOENT") throw error;
  return undefined;
}

async function* linesOf(path: string): AsyncIterable<{ lines: string[]; bytes: number; isLast?: true }> {
  const file = await open(path).catch(unlessMissing);
  if (file === undefined) return;
  const decoder = new TextDecoder();
  let rest = "";
  for await (const chunk of file.createReadStream() as AsyncIterable<Buffer>) {
    const lines = decoder.decode(chunk, { stream: true }).split("\n");
    lines[0] = rest + lines[0];
    rest = lines.pop() ?? "";
    if (rest.length > LONGEST_LINE)
      throw new Error(`${printable(path)} has a line that is too long to be a record.`);
    yield { lines, bytes: chunk.length };
  }
  yield { lines: [rest], bytes: 0, isLast: true };
}

/** The record, or why the line is none. */
function parse(line: string): RequestRecord | string {
  let value: unknown;
  try {
    value = JSON.parse(line);
  } catch {
    return "the line is not JSON in UTF-8";
  }
  if (SHAPE.Check(value)) return value;
  if (isJsonObject(value) && value.event !== undefined)
    return "the line is from the audit trail, which holds no requests";
  const isLater = isJsonObject(value) && Number(value.v) > RECORD_VERSION;
  return isLater ? "the record is from a later release" : "the line is not a record";
}
