// From the solver's choices to JSON.
import { Duration, Timestamp, type Value } from "../cel/value.js";
import { remember } from "../policy/remember.js";
import type { Json } from "../protocol/json.js";
import type { Problem } from "./encode/problem.js";
import { type Form, isScalar, type Reader, type Symbolic } from "./encode/symbolic.js";
import { codePointsIn } from "./encode/texts.js";
import type { Model } from "./solver.js";
import type { Term } from "./terms.js";

const LETTERS = "xyzqjkwvbgh";
const FIRST_IDEOGRAPH = 0x4e00;
const MAX_BUILT_TEXT = 1_000_000;

export class Reading implements Reader {
  readonly #built = new Map<number, string>();
  readonly #taken: Set<string>;

  /** `named` holds the texts that the formula names, from which every other must differ. */
  constructor(
    private readonly problem: Problem,
    private readonly model: Model,
    named: readonly string[],
  ) {
    this.#taken = new Set(named);
  }

  holds(term: Term): boolean {
    return this.model.holds(term);
  }

  number(term: Term): number {
    return Math.max(-Number.MAX_VALUE, Math.min(this.model.number(term), Number.MAX_VALUE));
  }

  json(value: Symbolic): Json {
    const form = this.#formOf(value);
    if (form?.kind === "list") return form.list.read?.(this) ?? [];
    if (form?.kind === "map") return form.map.read?.(this) ?? {};
    return (this.scalar(value) ?? null) as Json;
  }

  /** Undefined for anything else. */
  scalar(value: Symbolic): Value | undefined {
    const form = this.#formOf(value);
    if (form === undefined || !isScalar(form)) return undefined;
    const whole = (): bigint => BigInt(Math.trunc(this.number(form.term)));
    switch (form.kind) {
      case "null":
        return null;
      case "bool":
        return this.holds(form.term);
      case "double":
        return this.number(form.term);
      case "int":
        return BigInt.asIntN(64, whole());
      case "string": {
        const chosen = this.model.text(form.term);
        return typeof chosen === "string" ? chosen : remember(this.#built, chosen, () => this.#build(chosen));
      }
      case "timestamp":
        // No double holds a time in nanoseconds, and `now` is a whole millisecond.
        return new Timestamp(BigInt(Math.round(this.number(form.term) / 1e6)) * 1_000_000n);
      case "duration":
        return new Duration(BigInt.asIntN(64, whole()));
      case "type":
        return undefined;
    }
  }

  #formOf({ forms }: Symbolic): Form | undefined {
    return forms.find(({ when }) => this.holds(when));
  }

  /** A new text with the size and the parts that the solver has chosen for this one. */
  #build(chosen: number): string {
    const questions = [...this.problem.texts.values()].filter(({ term }) => this.model.text(term) === chosen);
    const asked = questions.flatMap(({ affixes }) => [...affixes.values()]);
    const held = (wanted: string): string[] =>
      asked
        .filter(({ name, holds }) => name === wanted && this.holds(holds))
        .map(({ part }) => part)
        .sort((a, b) => b.length - a.length);
    const [[prefix = ""], [suffix = ""]] = [held("startsWith"), held("endsWith")];
    const inside: string[] = [];
    for (const part of held("contains"))
      if (![prefix, suffix, ...inside].some((had) => had.includes(part))) inside.push(part);
    const size = questions.find((question) => question.size)?.size;

    for (let attempt = 0; ; attempt++) {
      const filler = LETTERS[attempt] ?? String.fromCodePoint(FIRST_IDEOGRAPH + attempt);
      if (asked.some(({ part }) => part.includes(filler))) continue;
      const start = [prefix, ...inside].filter((part) => part !== "").join(filler);
      const room = size ? Math.min(this.number(size), MAX_BUILT_TEXT) - codePointsIn(start + suffix) : 1;
      const built = start + filler.repeat(Math.max(0, room)) + suffix;
      if (this.#taken.has(built) && room > 0) continue;
      this.#taken.add(built);
      return built;
    }
  }
}
