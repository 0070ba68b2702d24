// The one driver of RE2: for `matches`, for globs and for the patterns of schemas.
import { RE2JS, RE2JSException } from "@bufbuild/re2";

type Program = ReturnType<RE2JS["re2"]>["prog"];

/** Counts the work of one synchronous evaluation, in steps of about 20 ns. */
export interface Meter {
  /** Throws when too much has been spent. */
  spend(steps: number): void;
  /** What `make` gave when this meter first met `key`. */
  once<T>(key: unknown, make: () => T): T;
}

/** RE2's opcodes and zero-width conditions, which the package does not export. */
const OP = { alternate: 1, alternateMatch: 2, capture: 3, emptyWidth: 4, fail: 5, match: 6, nothing: 7 };
const AT = { lineStart: 1, lineEnd: 2, textStart: 4, textEnd: 8, boundary: 16, noBoundary: 32 };

/** Stands for what lies before the start of the text, and after its end. */
const EDGE = -1;
const NEWLINE = 10;
const SPACE = 32;
const LETTER = 97;
const ASCII = 128;

const CHUNK = 1024;
const MAX_CACHED = 256;
/** A move weighs 1, which is about 50 bytes. */
const MAX_WEIGHT = 40_000;

interface State {
  /** The instructions that are waiting for the next character. */
  readonly threads: readonly number[];
  /** A character of the same class as the one before, which is all that `^` and `\b` can tell. */
  readonly previous: number;
  readonly asciiMoves: (Move | undefined)[];
  otherMoves: Map<number, Move> | undefined;
  seenBy: Account | undefined;
}

interface Move {
  /** A Boolean once the answer is known. */
  readonly next: State | boolean;
  /** What it costs to work the move out. */
  readonly steps: number;
  paidBy: Account | undefined;
}

/** The weight of the moves and states that one meter has paid for. */
interface Account {
  weight: number;
}

const cache = new Map<string, Regex>();

/** Compiles an RE2 pattern, or says what is wrong with it. The reason may quote the pattern. */
export function compileRegex(source: string): Regex | { readonly reason: string } {
  const cached = cache.get(source);
  if (cached) return cached;
  try {
    const regex = new Regex(source, RE2JS.compile(source).re2().prog);
    if (cache.size >= MAX_CACHED) cache.delete(cache.keys().next().value as string);
    cache.set(source, regex);
    return regex;
  } catch (error) {
    if (!(error instanceof RE2JSException)) throw error;
    return { reason: error.message.replace("error parsing regexp: ", "") };
  }
}

/**
 * Runs a compiled RE2 program as a DFA that is built on demand, in bounded memory. The package's own matcher
 * cannot be stopped, and its cost for a character ranges from nanoseconds to milliseconds.
 *
 * A meter pays for each move the first time that it takes it, even if the move is already known. So what
 * earlier requests left here saves time, and never changes a price.
 */
export class Regex {
  readonly instructions: number;
  readonly #key: string;
  readonly #program: Program;
  readonly #anchored: boolean;
  #states = new Map<string, State>();
  #start = this.#stateOf([], EDGE);
  #weight = 0;
  #account: Account = { weight: 0 };

  constructor(source: string, program: Program) {
    this.instructions = program.numInst();
    this.#key = `regex ${source}`;
    this.#program = program;
    this.#anchored = (program.startCond() & AT.textStart) !== 0;
  }

  /** Whether the pattern matches anywhere in `text`. */
  test(meter: Meter, text: string): boolean {
    // Whether equal patterns share an object depends on the cache, so a meter keeps to the first that it meets.
    return meter.once(this.#key, this.#openAccount).#run(meter, text);
  }

  readonly #openAccount = (): Regex => {
    if (this.#weight > MAX_WEIGHT) this.#forget();
    this.#account = { weight: 0 };
    return this;
  };

  #run(meter: Meter, text: string): boolean {
    let state = this.#start;
    for (let offset = 0; offset < text.length;) {
      const end = Math.min(text.length, offset + CHUNK);
      meter.spend((end - offset) >> 2);
      while (offset < end) {
        const character = text.codePointAt(offset++) as number;
        if (character >= ASCII) meter.spend(2);
        if (character > 0xffff) offset++;
        const next = this.#follow(meter, state, character);
        if (typeof next === "boolean") return next;
        state = next;
      }
    }
    return this.#follow(meter, state, EDGE) === true;
  }

  #follow(meter: Meter, state: State, character: number): State | boolean {
    const move = isAscii(character) ? state.asciiMoves[character] : state.otherMoves?.get(character);
    if (move?.paidBy === this.#account) return move.next;
    return this.#payFor(meter, move ?? this.#learn(state, character));
  }

  #payFor(meter: Meter, move: Move): State | boolean {
    const { next, steps } = move;
    const account = this.#account;
    meter.spend(steps);
    move.paidBy = account;
    account.weight++;
    if (typeof next === "boolean") return next;
    if (next.seenBy !== account) account.weight += weightOf(next.threads);
    next.seenBy = account;
    // Going by the whole cache's weight here would let earlier requests decide what is paid for twice.
    if (account.weight <= MAX_WEIGHT) return next;
    this.#forget();
    this.#account = { weight: 0 };
    return this.#stateOf(next.threads, next.previous);
  }

  #learn(state: State, character: number): Move {
    const { threads, visited } = advance(this.#program, state, character);
    const known = this.#states.size;
    const isOver = character === EDGE || (threads?.length === 0 && this.#anchored);
    const next = threads === undefined || (!isOver && this.#stateOf(threads, classOf(character)));
    const move = { next, steps: 40 + 3 * visited + 6 * (threads?.length ?? 0), paidBy: undefined };
    if (isAscii(character)) state.asciiMoves[character] = move;
    else (state.otherMoves ??= new Map()).set(character, move);
    this.#weight += 1 + (threads && this.#states.size > known ? weightOf(threads) : 0);
    return move;
  }

  #stateOf(threads: readonly number[], previous: number): State {
    const key = `${previous}:${threads.join()}`;
    let state = this.#states.get(key);
    if (state === undefined) {
      state = { threads, previous, asciiMoves: [], otherMoves: undefined, seenBy: undefined };
      this.#states.set(key, state);
    }
    return state;
  }

  #forget(): void {
    this.#states = new Map();
    this.#start = this.#stateOf([], EDGE);
    this.#weight = 0;
  }
}

/** The threads that survive `character`, which are undefined if the pattern has matched before it. */
function advance(
  program: Program,
  { threads, previous }: State,
  character: number,
): { threads: number[] | undefined; visited: number } {
  const conditions = conditionsBetween(previous, character);
  const survivors = new Set<number>();
  // Iterating a set also visits what is added meanwhile.
  const reached = new Set(threads).add(program.start);
  for (const address of reached) {
    const instruction = program.getInst(address);
    const { op, out, arg } = instruction;
    if (op === OP.match) return { threads: undefined, visited: reached.size };
    if (op === OP.alternate || op === OP.alternateMatch) reached.add(out).add(arg);
    else if (op === OP.capture || op === OP.nothing) reached.add(out);
    else if (op === OP.emptyWidth) {
      if ((arg & ~conditions) === 0) reached.add(out);
    } else if (op !== OP.fail && character !== EDGE && instruction.matchRune(character)) survivors.add(out);
  }
  return { threads: [...survivors].sort((a, b) => a - b), visited: reached.size };
}

function weightOf(threads: readonly number[]): number {
  return 20 + (threads.length >> 2);
}

function isAscii(character: number): boolean {
  return character >= 0 && character < ASCII;
}

function classOf(character: number): number {
  if (character === EDGE || character === NEWLINE) return character;
  return character < ASCII && /\w/.test(String.fromCharCode(character)) ? LETTER : SPACE;
}

function conditionsBetween(previous: number, next: number): number {
  let conditions = (previous === LETTER) === (classOf(next) === LETTER) ? AT.noBoundary : AT.boundary;
  if (previous === EDGE) conditions |= AT.textStart | AT.lineStart;
  if (previous === NEWLINE) conditions |= AT.lineStart;
  if (next === EDGE) conditions |= AT.textEnd | AT.lineEnd;
  if (next === NEWLINE) conditions |= AT.lineEnd;
  return conditions;
}
