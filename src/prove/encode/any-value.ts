// Values that the solver chooses, lists and maps of any size among them.
import { remember } from "../../policy/remember.js";
import type { Json } from "../../protocol/json.js";
import { and, any, count, eq, free, implies, le, lt, not, number, type Term, TRUE, ZERO } from "../terms.js";
import type { Problem, Quantifier, Slot } from "./problem.js";
import {
  type Dictionary,
  type Form,
  keyOf,
  type Kind,
  type List,
  onlyIf,
  type Reader,
  scalar,
  type Symbolic,
} from "./symbolic.js";

/** What a value may be, and what the members of a list or map may be. */
export interface Range {
  readonly kinds: readonly Kind[];
  readonly mayBeUnknown?: boolean;
  readonly isFinite?: boolean;
  /** Left out means the same range. */
  readonly members?: Range;
}

export const JSON_VALUE: Range = {
  kinds: ["null", "bool", "map", "list", "double", "string"],
  isFinite: true,
};
export const JSON_OBJECT: Range = { kinds: ["map"], members: JSON_VALUE };
/** A token is not read as strictly as a request, so it can hold 1e999. */
export const USER_CLAIMS: Range = { kinds: ["map"], members: { kinds: JSON_VALUE.kinds } };
export const TEXT: Range = { kinds: ["string"] };
export const TEXTS: Range = { kinds: ["list"], members: TEXT };
export const ANYTHING: Range = {
  kinds: [...JSON_VALUE.kinds, "int", "timestamp", "duration", "type", "other"],
  mayBeUnknown: true,
};

/** The same key gives the same value. With `shared`, a scalar is also the same wherever `shared.args` are equal. */
export function anyValue(
  problem: Problem,
  key: string,
  range: Range,
  shared = { name: key, args: [] as readonly Term[] },
): Symbolic {
  return remember(problem.values, key, () => {
    const { kinds, members = range } = range;
    const part = (name: string, sort: "Bool" | "Int" | "Real" = "Bool"): Term =>
      free(`${shared.name} ${name}`, sort, shared.args);
    const formOf = (kind: Kind): Form => {
      switch (kind) {
        case "list":
          return { kind, when: TRUE, list: anyList(problem, keyOf(key, kind), members) };
        case "map":
          return { kind, when: TRUE, map: anyMap(problem, keyOf(key, kind), members) };
        case "other":
          return { kind, when: TRUE };
        case "null":
          return scalar(kind, ZERO);
        case "bool":
          return scalar(kind, part(kind));
        case "int":
          return scalar(kind, part(kind, "Int"));
        case "double": {
          const term = part(kind, "Real");
          problem.doubles.push(term);
          if (range.isFinite) problem.finite.add(term);
          return scalar(kind, term);
        }
        default:
          return scalar(kind, part(kind, "Real"));
      }
    };
    let isLeft = range.mayBeUnknown ? part("is known") : TRUE;
    const forms = kinds.flatMap((kind, index) => {
      const isThis = index === kinds.length - 1 ? TRUE : part(`is ${kind}`);
      const when = and(isLeft, isThis);
      isLeft = and(isLeft, not(isThis));
      return onlyIf(when, [formOf(kind)]);
    });
    return { key, forms };
  });
}

/** A value of which the encoding knows nothing. `gap` says what it is. */
export function anything(problem: Problem, key: string, gap: string, range = ANYTHING): Symbolic {
  problem.gaps.add(gap);
  return anyValue(problem, key, range);
}

/** Past this many, a witness serves only its own quantifier, since each is put to every test. */
const MAX_SHARED_WITNESSES = 24;

/** The members of one list or map that are spelt out. */
class Slots {
  readonly all: Slot[] = [];
  readonly #shared: Slot[] = [];
  readonly #placed = new Map<string | number, Slot>();
  readonly #answers = new Map<string, Term>();
  #witnesses = 0;

  constructor(
    private readonly problem: Problem,
    private readonly key: string,
    private readonly members: Range,
  ) {}

  at(place: string | number, there: Term): Slot {
    return remember(this.#placed, place, () => {
      const slot = { there, place, value: anyValue(this.problem, keyOf(this.key, place), this.members) };
      this.all.push(slot);
      this.#shared.push(slot);
      return slot;
    });
  }

  some(testKey: string, test: Quantifier["test"], only?: Symbolic): Term {
    return remember(this.#answers, testKey, () => {
      const key = keyOf(this.key, "some", testKey);
      const witness = {
        there: free(`${key} is there`),
        value: only ?? anyValue(this.problem, key, this.members),
      };
      this.all.push(witness);
      if (only || ++this.#witnesses <= MAX_SHARED_WITNESSES) this.#shared.push(witness);
      const holds = free(key);
      this.problem.quantifiers.push({ holds, slots: this.#shared, witness, tested: new Map(), test });
      return holds;
    });
  }
}

const MAX_BUILT_ITEMS = 100_000;

function anyList(problem: Problem, key: string, members: Range): List {
  const slots = new Slots(problem, key, members);
  const size = free(`${key} size`, "Int");
  let isMeasured = false;

  function measure(): Term {
    if (isMeasured) return size;
    isMeasured = true;
    problem.assume(le(ZERO, size));
    problem.assume(
      eq(
        lt(ZERO, size),
        slots.some("any", () => TRUE),
      ),
    );
    problem.lastWords.push(() =>
      problem.wish("buildable", le(count(slots.all.map(({ there }) => there)), size)),
    );
    return size;
  }

  function read(reader: Reader): Json {
    const there = slots.all.filter((slot) => reader.holds(slot.there));
    const loose = there.filter(({ place }) => place === undefined);
    const length = isMeasured ? Math.min(reader.number(size), MAX_BUILT_ITEMS) : there.length;
    const built = new Map<Slot, Json>();
    return Array.from({ length }, (_, index) => {
      const slot = there.find(({ place }) => place === index) ?? loose.shift() ?? there.at(-1);
      return slot ? remember(built, slot, () => reader.json(slot.value)) : null;
    });
  }

  return {
    isJson: !members.mayBeUnknown,
    size: measure,
    at: (index) => slots.at(index, lt(number(index), measure())).value,
    some: (testKey, test, only) => slots.some(testKey, ({ value }) => test(value), only),
    read,
  };
}

function anyMap(problem: Problem, key: string, members: Range): Dictionary {
  const slots = new Slots(problem, key, members);
  return {
    isJson: !members.mayBeUnknown,
    member: (name) => slots.at(name, free(keyOf(key, "has", name))),
    some: (testKey, test) =>
      slots.some(testKey, ({ place, value }) => test(place as string | undefined, value)),
    read: (reader) =>
      Object.fromEntries(
        slots.all
          .filter(({ there }) => reader.holds(there))
          .map(({ place, value }, index) => [place ?? `other${index}`, reader.json(value)]),
      ),
  };
}

/** A test can hold further quantifiers, and a recursive schema has no end of them. */
const MAX_NESTING = 8;
const MAX_TESTS = 20_000;

/**
 * Says what each quantifier means: it holds if any slot passes, and only if one does. That loses no request,
 * because its witness can always be a member that passes.
 */
export function closeQuantifiers(problem: Problem): void {
  let tests = 0;
  for (let depth = 0; depth < MAX_NESTING; depth++) {
    for (const { slots, witness, tested, test } of problem.quantifiers.slice()) {
      for (const slot of [witness, ...slots]) {
        if (tested.has(slot) || (slot.value.constant === undefined && ++tests > MAX_TESTS)) continue;
        tested.set(slot, and(slot.there, test(slot)));
      }
    }
  }
  for (const { holds, slots, witness, tested } of problem.quantifiers) {
    const somePasses = any([...tested.values()]);
    const isWhole =
      tested.has(witness) && slots.every((slot) => slot.place === undefined || tested.has(slot));
    if (!isWhole) problem.gaps.add("deeply nested lists or maps");
    problem.assume(isWhole ? eq(holds, somePasses) : implies(somePasses, holds));
  }
}
