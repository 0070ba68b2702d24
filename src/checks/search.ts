/** Offsets into a text, the end excluded. */
export interface Range {
  readonly start: number;
  readonly end: number;
}

/** What a search needs of a global expression. `test` may say yes where `exec` then finds nothing. */
export type Anchor = Pick<RegExp, "lastIndex" | "test" | "exec">;

/** One match of an anchor. */
export interface Match extends Range {
  /** The matched text, then the anchor's groups. */
  readonly groups: RegExpExecArray;
}

/** How much text one step searches. */
export const SLICE_LENGTH = 8192;
/** The work of one match, in characters searched. */
const MATCH_COST = 256;
/** How far an anchor may look from the start of its match. */
export const REACH = { behind: 320, ahead: 1024 };

/**
 * Finds the matches of an anchor, a slice at a time. An anchor is a global expression of bounded reach, which
 * keeps the time linear and lets a slice see every match that starts in it whole.
 */
export class Search {
  readonly text: string;
  readonly #anchor: Anchor;
  readonly #end: number;
  #position: number;
  #pauseAt: number;

  /** Only matches that start from `start` on, and before `end`, are found. */
  constructor(text: string, anchor: Anchor, start = 0, end = text.length) {
    this.text = text;
    this.#anchor = anchor;
    this.#end = Math.min(end, text.length);
    this.#position = Math.max(start, 0);
    this.#pauseAt = this.#position + SLICE_LENGTH;
  }

  /** For what a change to this part of the text can have brought about. */
  static around(text: string, anchor: Anchor, { start, end }: Range): Search {
    return new Search(text, anchor, start - REACH.ahead, end + REACH.behind);
  }

  get done(): boolean {
    return this.#position >= this.#end;
  }

  /** Asked once a match or slice. True each time that about a slice's worth of work has been done. */
  shouldPause(): boolean {
    this.#pauseAt -= MATCH_COST;
    if (this.#position < this.#pauseAt) return false;
    this.#pauseAt = this.#position + SLICE_LENGTH;
    return true;
  }

  /** The next match in the slice ahead, if it has one. Matches overlap unless the caller skips. */
  next(): Match | undefined {
    const offset = Math.max(0, this.#position - REACH.behind);
    const edge = Math.min(this.#position + SLICE_LENGTH, this.#end);
    this.#anchor.lastIndex = this.#position - offset;
    const groups = this.#anchor.exec(this.text.slice(offset, edge + REACH.ahead));
    if (groups === null || offset + groups.index >= edge) {
      this.#position = edge;
      return undefined;
    }
    const start = offset + groups.index;
    this.skipTo(Math.max(start, this.#position) + 1);
    return { start, end: start + groups[0].length, groups };
  }

  /** Looks for no more matches before `position`. */
  skipTo(position: number): void {
    this.#position = Math.max(this.#position, position);
  }

  /** Skips what a sticky expression of any reach matches at `from`, so it is read once. Gives its end. */
  consume(tail: RegExp, from: number): number {
    const end = endOf(tail, this.text, from);
    this.skipTo(end);
    return end;
  }
}

/** Where a sticky expression's match at `from` ends; `from` itself if there is none. */
export function endOf(sticky: RegExp, text: string, from: number): number {
  sticky.lastIndex = from;
  return sticky.test(text) ? sticky.lastIndex : from;
}

/** False only if a search would find nothing. Spares short texts the cost of setting one up. */
export function mayMatch(text: string, anchor: Anchor): boolean {
  anchor.lastIndex = 0;
  return text.length > SLICE_LENGTH || anchor.test(text);
}

/**
 * An anchor that only matches at the start of a long run of one class of characters. Where the class has letters,
 * this is quicker than an expression, which would try each letter of every short word.
 */
export class RunAnchor implements Anchor {
  lastIndex = 0;
  readonly #shortest: number;
  readonly #shape: RegExp;
  /** Whether each ASCII character is in the class. The last entry stands for all other characters. */
  readonly #members: Uint8Array;

  /** @param shape Sticky. What must match at the start of the run. */
  constructor(character: RegExp, shortest: number, shape: RegExp) {
    this.#shortest = shortest;
    this.#shape = shape;
    this.#members = Uint8Array.from({ length: 129 }, (_, code) => +character.test(String.fromCharCode(code)));
  }

  test(text: string): boolean {
    return this.#nextRun(text, this.lastIndex) < text.length;
  }

  exec(text: string): RegExpExecArray | null {
    for (let at = this.#nextRun(text, this.lastIndex); at < text.length; at = this.#nextRun(text, at)) {
      this.#shape.lastIndex = at;
      const groups = this.#shape.exec(text);
      if (groups !== null) return groups;
      at += this.#shortest;
      while (at < text.length && this.#isMember(text, at)) at++;
    }
    return null;
  }

  /** Looks from the far end of each window, so that one stranger rules out all that is before it. */
  #nextRun(text: string, from: number): number {
    for (let start = from, known = from; start + this.#shortest <= text.length;) {
      const end = start + this.#shortest;
      let probe = end - 1;
      while (probe >= known && this.#isMember(text, probe)) probe--;
      if (probe < known) return start;
      start = probe + 1;
      known = end;
    }
    return text.length;
  }

  #isMember(text: string, index: number): boolean {
    return this.#members[Math.min(text.charCodeAt(index), 128)] === 1;
  }
}
