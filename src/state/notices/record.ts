import { randomUUID } from "node:crypto";
import { type Static, Type } from "@sinclair/typebox";
import { NOTICE_TYPES, type NoticeType } from "../../protocol/constants.js";
import { DAY } from "../../protocol/duration.js";
import { OneOf } from "../../protocol/schema.js";
import { type Held, RecordKind } from "../record-kind.js";
import type { Put } from "../store/operations.js";

/** How long a notice is kept once it is due. So the due ones are those with less than this to live. */
export const KEEP_DUE_MS = 2 * DAY;

const NoticeRecord = Type.Object({
  id: Type.String(),
  type: OneOf(NOTICE_TYPES),
  data: Type.Record(Type.String(), Type.String()),
  /** For what only the passing of time brings about: how long after the record was written. */
  delayMs: Type.Optional(Type.Number()),
  /** The grant whose expiry it tells of, or the decision whose run. */
  about: Type.Optional(Type.String()),
  /** When it happened, and the latest try. Both are set by the first. */
  tried: Type.Optional(Type.Object({ at: Type.Number(), claim: Type.String() })),
});
export type NoticeRecord = Static<typeof NoticeRecord>;

/** Their age bounds them. A cap that could be reached would let a dead webhook stop decisions. */
export const NOTICE = new RecordKind("notice", NoticeRecord, 1e12);

export function putNotice(
  notice: NoticeRecord,
  previous: Held<NoticeRecord> | undefined,
  dueInMs: number,
): Put {
  return { ...NOTICE.put(notice.id, notice, { previous, keepMs: dueInMs + KEEP_DUE_MS }), needsNoRoom: true };
}

/** Adds notices to the commits that cause them. */
export class Notices {
  /** Those that someone will send. No other is written. */
  wanted: readonly NoticeType[] = [];

  add(
    type: NoticeType,
    data: NoticeRecord["data"],
    { id = randomUUID(), delayMs, about }: Partial<Pick<NoticeRecord, "id" | "delayMs" | "about">> = {},
  ): Put[] {
    return this.wanted.includes(type)
      ? [putNotice({ id, type, data, delayMs, about }, undefined, delayMs ?? 0)]
      : [];
  }
}
