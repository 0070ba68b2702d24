import { createHmac, createSecretKey, randomBytes } from "node:crypto";
import { sha256 } from "../protocol/digest.js";
import { escapeHidden } from "../protocol/printable.js";

const FORMAT_VERSION = 1;
export const LINE_START = `{"v":${FORMAT_VERSION},"time":"`;

/** What the trail says about itself. Each file, and each chain on standard output, begins with a heading. */
export type Housekeeping =
  | Heading
  | { event: "trail_recovered"; cause: string; refused: number }
  | { event: "trail_sealed" };

export type Heading = { keyed: boolean; keepFiles?: number | undefined } & (
  | { event: "trail_opened"; follows?: string | undefined }
  | { event: "trail_continued"; previous: string }
);

/** A formatted event without its closing brace, which comes with its place in the chain. */
export type Body = string;

let stampedAt = 0;
let opening = "";

function openingNow(): string {
  const now = Date.now();
  if (now !== stampedAt) {
    stampedAt = now;
    opening = `${LINE_START}${new Date(now).toISOString()}",`;
  }
  return opening;
}

// Not pino: it takes twice as long to format a line, and its destinations hide a full disk or a closed pipe.
export function formatBody(event: object): Body {
  return openingNow() + escapeHidden(JSON.stringify(event)).slice(1, -1);
}

export function formatHousekeeping(event: Housekeeping): Body {
  return formatBody(event);
}

/** A line's place in the chain of one writer. */
export interface Link {
  readonly chain: string;
  readonly seq: number;
  readonly hash: string;
}

export interface WrittenLink extends Link {
  /** The part of the line that its hash covers. */
  readonly content: string;
}

export interface Hasher {
  readonly keyed: boolean;
  /** A line's hash covers the hash of the line before it, followed by its own text up to `,"hash"`. */
  hash(covered: string): string;
}

export function createHasher(key: string | undefined): Hasher {
  if (key === undefined) return { keyed: false, hash: sha256 };
  if (key === "") throw new Error("The audit key is empty. Give FAILSHUT_AUDIT_KEY a value, or unset it.");
  const secret = createSecretKey(key, "utf8");
  return { keyed: true, hash: (covered) => createHmac("sha256", secret).update(covered).digest("hex") };
}

/** What comes before the first line of a new chain. */
export function newChain(): Link {
  return { chain: randomBytes(6).toString("hex"), seq: 0, hash: "" };
}

/** The lines that put `bodies` after `head`, and the head that holds once they are written. */
export function extendChain(head: Link, bodies: Body[], hasher: Hasher): { bytes: Buffer; head: Link } {
  const place = `,"chain":"${head.chain}","seq":`;
  let { seq, hash } = head;
  let text = "";
  for (const body of bodies) {
    const covered = hash + body + place + ++seq;
    // Cut from the text that is hashed, so that the line's pieces are copied together only once.
    const content = covered.slice(hash.length);
    hash = hasher.hash(covered);
    text += `${content},"hash":"${hash}"}\n`;
  }
  return { bytes: Buffer.from(text), head: { chain: head.chain, seq, hash } };
}

const LINE_END = /,"chain":"([\da-f]{12})","seq":(\d{1,15}),"hash":"([\da-f]{64})"\}$/;
const HASH_FIELD_LENGTH = ',"hash":""}'.length + 64;

/** Takes a written line apart; undefined unless it ends as a line of a chain does. */
export function parseLink(line: string): WrittenLink | undefined {
  const [, chain, seq, hash] = LINE_END.exec(line.slice(-2 * HASH_FIELD_LENGTH)) ?? [];
  if (chain === undefined || hash === undefined) return undefined;
  return { chain, seq: Number(seq), hash, content: line.slice(0, -HASH_FIELD_LENGTH) };
}
