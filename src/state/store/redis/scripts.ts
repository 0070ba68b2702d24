import { createHash } from "node:crypto";
import { readFileSync } from "node:fs";
import { type StoredRecord, StoreError } from "../store.js";

export interface Script {
  readonly source: string;
  readonly sha: string;
}

/** A record as a script returns it. An absent one has no fields, or null ones. */
export type RecordReply = readonly (string | null)[];

/** Mirrors the codes in commit.lua. */
export enum CommitCode {
  Committed,
  Conflict,
  OverLimit,
  StaleStamp,
  Late,
  Full,
  Held,
}

export type CommitReply =
  | [
      now: number,
      code:
        | CommitCode.Committed
        | CommitCode.StaleStamp
        | CommitCode.Late
        | CommitCode.Full
        | CommitCode.Held,
    ]
  | [now: number, code: CommitCode.Conflict, index: number, current: RecordReply]
  | [now: number, code: CommitCode.OverLimit, index: number, waitMs: number];

/** What each script returns. Every reply begins with the server's time. */
export interface Replies {
  read: [now: number, stamp: string, server: string, records: RecordReply[]];
  page: [now: number, stamp: string, records: RecordReply[]];
  range: [now: number, count: number, members: [name: string, expiresAt: number][]];
  probe: [now: number, forbiddenCommand: string];
  commit: CommitReply;
  commitWhenFull: CommitReply;
}

export const SCRIPTS: Readonly<Record<keyof Replies, Script>> = {
  read: script(lua("read")),
  page: script(lua("page")),
  range: script(lua("range")),
  probe: script(lua("probe")),
  commit: script(lua("commit")),
  commitWhenFull: script(lua("commit").replace("#!lua", "#!lua flags=allow-oom")),
};

export function decodeRecord(key: string, reply: RecordReply | undefined): StoredRecord | undefined {
  const [revision, writtenAt, lists, body] = reply ?? [];
  if (typeof revision !== "string") return undefined;
  try {
    if (!writtenAt || !lists || typeof body !== "string") throw new TypeError("A field is missing.");
    return { key, body, revision, writtenAt: Number(writtenAt), lists: JSON.parse(lists) as string[] };
  } catch {
    throw new StoreError("Redis holds a damaged record.");
  }
}

function lua(name: string): string {
  return readFileSync(new URL(`lua/${name}.lua`, import.meta.url), "utf8");
}

function script(text: string): Script {
  const source = text.replace("-- include shared.lua", () => lua("shared"));
  return { source, sha: createHash("sha1").update(source).digest("hex") };
}
