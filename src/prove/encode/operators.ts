// CEL's operators and functions over symbolic values. Each mirrors its builtin in `cel/builtins`.
import { Budget } from "../../cel/budget.js";
import { type Signature, signaturesFor } from "../../cel/builtins/library.js";
import { call } from "../../cel/run/calls.js";
import { type Roots, Scope } from "../../cel/run/scope.js";
import { literalText, type NodeOf } from "../../cel/syntax/tree.js";
import { isUnknown, type Outcome, Timestamp, type Value } from "../../cel/value.js";
import { remember } from "../../policy/remember.js";
import {
  all,
  and,
  any,
  between,
  calculate,
  eq,
  FALSE,
  implies,
  le,
  lt,
  not,
  number,
  or,
  type Term,
  text,
  TRUE,
} from "../terms.js";
import { ANYTHING, anything, type Range, TEXT } from "./any-value.js";
import {
  type Arithmetic,
  asDouble,
  in64Bits,
  magnitude,
  negated,
  onDoubles,
  onInts,
  truncated,
} from "./numbers.js";
import { opaque } from "./opaque.js";
import type { Problem } from "./problem.js";
import {
  constant,
  type Dictionary,
  fits,
  type Form,
  isKnown,
  isNeither,
  isNumber,
  isScalar,
  isTrue,
  keyOf,
  type Kind,
  type List,
  type Member,
  onlyIf,
  scalar,
  type Symbolic,
  symbolic,
  UNKNOWN,
} from "./symbolic.js";
import { hasAffix, isAffix, sizeOfText } from "./texts.js";

export type Callee = Pick<NodeOf<"call">, "name" | "method" | "args">;

/** The forms of a result. None means unknown, and undefined that the encoding cannot tell. */
type Result = readonly Form[] | undefined;

/** Longer lists and maps are not spelt out. */
export const MAX_LISTED = 2000;

/** What the real evaluator gives. Undefined if it runs out of steps. */
export function runCall(
  callee: Callee,
  values: readonly Value[],
  budget = new Budget(),
): Outcome | undefined {
  const node = { ...callee, kind: "call", start: 0, end: 0 } as const;
  try {
    return call(
      node,
      values.map((value) => () => value),
      "",
      () => false,
    )(new Scope({} as Roots, budget));
  } catch {
    return undefined;
  }
}

export function equals(problem: Problem, a: Symbolic, b: Symbolic): Symbolic {
  if (typeof a.constant === "string" && typeof b.constant === "string")
    return a.constant === b.constant ? YES : NO;
  return apply(problem, { name: "_==_", method: false, args: [] }, [a, b]);
}

const [YES, NO] = [constant(true), constant(false)];

export function apply(
  problem: Problem,
  callee: Callee,
  operands: readonly Symbolic[],
  budget?: Budget,
): Symbolic {
  const values = operands.map((operand) => operand.constant);
  if (values.every((value) => value !== undefined)) {
    const outcome = runCall(callee, values, budget);
    if (outcome !== undefined) return constant(outcome);
    return anything(
      problem,
      keyOf(
        callee.name,
        operands.map(({ key }) => key),
      ),
      "the step budget",
    );
  }
  if (callee.name === "_!=_") {
    const equal = apply(problem, { ...callee, name: "_==_" }, operands);
    return apply(problem, { name: "!_", method: false, args: [] }, [equal]);
  }
  // So that `a == b` and `b != a` ask the same of two lists or maps, which the solver cannot compare.
  if (
    callee.name === "_==_" &&
    operands.every((operand) => operand.constant === undefined && operand.forms.every(isJson))
  )
    return new Call(
      problem,
      callee,
      operands.toSorted((a, b) => (a.key < b.key ? -1 : 1)),
    ).result();
  return new Call(problem, callee, operands).result();
}

/** `has`, of a member. Whether an unknown member is there is unknown. */
export function presenceOf({ there, value }: Member): Form[] {
  return [scalar("bool", there, implies(there, isKnown(value)))];
}

/** The functions that have a value for every text or time, if their other operands are fit for any. */
const TOTAL = /^(?:matches|lowerAscii|upperAscii|trim|split|get[A-Z]\w+)$/;
const CALENDAR_RANGES = new Map([
  ["getMonth", [0, 11]],
  ["getDate", [1, 31]],
  ["getDayOfMonth", [0, 30]],
  ["getDayOfWeek", [0, 6]],
  ["getHours", [0, 23]],
  ["getMinutes", [0, 59]],
] as [string, [number, number]][]);

const [YEAR_1, YEAR_10000] = [-62_135_596_800n * 10n ** 9n, 253_402_300_800n * 10n ** 9n];
/** A longer pattern works only as a literal. */
const MAX_COMPUTED_PATTERN = 1024;

class Call {
  readonly #name: string;
  readonly #key: string;
  readonly #signatures: readonly Signature[];
  readonly #searched = new Map<List, Result>();

  constructor(
    private readonly problem: Problem,
    private readonly callee: Callee,
    private readonly operands: readonly Symbolic[],
  ) {
    const { name, method, args } = callee;
    this.#signatures = signaturesFor(name, method, operands.length);
    const isLongPattern = name === "matches" && (literalText(args[1])?.length ?? 0) > MAX_COMPUTED_PATTERN;
    this.#name = isLongPattern ? "matches a long literal" : name;
    this.#key = keyOf(
      this.#name,
      operands.map(({ key }) => key),
    );
  }

  result(): Symbolic {
    if (this.#signatures.length === 0) return UNKNOWN;
    const forms: Form[] = [];
    const untold: Form[][] = [];
    for (const combination of combinations(this.operands)) {
      const result = this.#wantsText(combination) ? [] : this.#exactly(combination);
      if (result) forms.push(...onlyIf(whenAll(combination), result));
      else untold.push(combination);
    }
    return symbolic(this.#key, untold.length > 0 ? [...forms, ...this.#opaque(untold)] : forms);
  }

  #wantsText(forms: readonly Form[]): boolean {
    return forms.some(
      ({ kind }, index) =>
        kind !== "string" && this.#signatures.every(({ parameters }) => parameters[index] === "string"),
    );
  }

  #exactly([a, b, ...more]: readonly Form[]): Result {
    if (a === undefined || more.length > 0) return undefined;
    return b === undefined ? this.#unary(a) : this.#binary(a, b);
  }

  #operand(index: 0 | 1): Symbolic {
    return this.operands[index] ?? UNKNOWN;
  }

  #unary(a: Form): Result {
    const { problem } = this;
    if (this.#name === "dyn") return [a];
    if (this.#name === "!_") return a.kind === "bool" ? bool(not(a.term)) : [];
    if (a.kind === "other") return undefined;
    switch (this.#name) {
      case "type":
        return [scalar("type", text(a.kind))];
      case "-_":
        if (a.kind === "int") return [in64Bits("int", negated(a.term))];
        if (a.kind === "double") return [scalar("double", negated(a.term))];
        return a.kind === "duration" ? undefined : [];
      case "size":
        if (a.kind === "string") return [scalar("int", sizeOfText(problem, this.#operand(0), a.term))];
        if (a.kind === "list") return [scalar("int", a.list.size())];
        return a.kind === "map" ? undefined : [];
      case "double":
        return isNumber(a) ? [scalar("double", asDouble(problem, a))] : undefined;
      case "int":
        return isNumber(a)
          ? [a.kind === "int" ? a : scalar("int", truncated(a.term), lt(magnitude(a.term), number(2 ** 63)))]
          : undefined;
      default:
        return this.#name === a.kind ? [a] : undefined;
    }
  }

  #binary(a: Form, b: Form): Result {
    const name = this.#name;
    switch (name) {
      case "_==_":
        return this.#equal(a, b);
      case "_<_":
        return this.#compare(lt, a, b);
      case "_<=_":
        return this.#compare(le, a, b);
      case "_>_":
        return this.#compare(lt, b, a);
      case "_>=_":
        return this.#compare(le, b, a);
      case "_+_":
      case "_-_":
      case "_*_":
      case "_/_":
      case "_%_":
        return this.#calculate(name[1] as Arithmetic, a, b);
      case "@in":
        return this.#isIn(a, b);
      case "_[_]":
        return this.#index(a, b);
      default: {
        const part = this.#operand(1).constant;
        if (!isAffix(name) || a.kind !== "string" || typeof part !== "string" || !part.isWellFormed())
          return undefined;
        return bool(hasAffix(this.problem, name, this.#operand(0), a.term, part));
      }
    }
  }

  #equal(a: Form, b: Form): Result {
    if (isScalar(a) && isScalar(b))
      return bool(a.kind === b.kind || (isNumber(a) && isNumber(b)) ? eq(a.term, b.term) : FALSE);
    if (a.kind === "list" && b.kind === "list") return this.#equalLists(a.list, b.list);
    const mayEqualOther = (form: Form): boolean =>
      isNumber(form) || form.kind === "map" || form.kind === "other";
    if (a.kind === "other" || b.kind === "other")
      return [a, b].every(mayEqualOther) ? undefined : bool(FALSE);
    return a.kind === b.kind ? undefined : bool(FALSE);
  }

  #equalLists(a: List, b: List): Result {
    const items = a.items ?? b.items;
    // Only maps can be neither equal nor unequal.
    if (!items?.every(({ forms }) => forms.every(isScalar)) || items.length > MAX_LISTED) return undefined;
    const pairs = items.map((_, index) => isTrue(equals(this.problem, a.at(index), b.at(index))));
    return bool(and(eq(a.size(), b.size()), all(pairs)));
  }

  #compare(holds: (a: Term, b: Term) => Term, a: Form, b: Form): Result {
    if (a.kind === "other" || b.kind === "other") return undefined;
    if (!isScalar(a) || !isScalar(b)) return [];
    if (a.kind !== b.kind)
      return isNumber(a) && isNumber(b)
        ? bool(holds(asDouble(this.problem, a), asDouble(this.problem, b)))
        : [];
    if (a.kind === "string" || a.kind === "bool") return undefined;
    return a.kind === "null" || a.kind === "type" ? [] : bool(holds(a.term, b.term));
  }

  #calculate(op: Arithmetic, a: Form, b: Form): Result {
    if (a.kind === "other" || b.kind === "other") return undefined;
    if (op === "+" && a.kind === "list" && b.kind === "list") return [this.#concatenate(a.list, b.list)];
    if (!isScalar(a) || !isScalar(b)) return [];
    switch (`${a.kind} ${a.kind === b.kind && isNumber(a) ? "alike" : `${op} ${b.kind}`}`) {
      case "int alike":
        return onInts(op, a.term, b.term);
      case "double alike":
        return op === "%" ? [] : onDoubles(this.problem, this.#key, op, a.term, b.term);
      case "string + string":
        return undefined;
      case "duration + duration":
      case "duration - duration":
      case "timestamp - timestamp":
        return [in64Bits("duration", calculate(op as "+" | "-", a.term, b.term))];
      case "duration + timestamp":
      case "timestamp + duration":
      case "timestamp - duration": {
        const instant = calculate(op as "+" | "-", a.term, b.term);
        return [
          scalar("timestamp", instant, and(le(number(YEAR_1), instant), lt(instant, number(YEAR_10000)))),
        ];
      }
      default:
        return [];
    }
  }

  #concatenate(a: List, b: List): Form {
    const list: List = {
      size: () => calculate("+", a.size(), b.size()),
      at: (index) => anything(this.problem, keyOf(this.#key, index), "an item of joined lists"),
      some: (key, test, only) => or(a.some(key, test, only), b.some(key, test, only)),
    };
    return { kind: "list", when: TRUE, list };
  }

  #isIn(item: Form, collection: Form): Result {
    if (collection.kind === "list")
      return remember(this.#searched, collection.list, () => this.#search(collection.list));
    if (collection.kind === "other" || item.kind === "other") return undefined;
    if (collection.kind !== "map") return [];
    // Roles are more often a list than the keys of a map.
    if (item.kind === "string" && this.#operand(1).forms.length > 1)
      this.problem.wish("ordinary", not(collection.when));
    if (item.kind === "string") return byName(collection.map, item.term, presenceOf, bool(FALSE));
    return isNumber(item) || item.kind === "bool" ? bool(FALSE) : [];
  }

  #search(list: List): Result {
    if ((list.items?.length ?? 0) > MAX_LISTED) return undefined;
    const item = this.#operand(0);
    const comparedWith = (candidate: Symbolic): Symbolic => equals(this.problem, item, candidate);
    const only = typeof item.constant === "string" ? item : undefined;
    const isFound = list.some(
      keyOf("equals", item.key),
      (candidate) => isTrue(comparedWith(candidate)),
      only,
    );
    const isCollection = fits(item, (form) => (isScalar(form) ? FALSE : TRUE));
    if (isCollection === FALSE) return bool(isFound);
    const isUnsure = list.some(keyOf("may equal", item.key), (candidate) =>
      isNeither(comparedWith(candidate)),
    );
    return [scalar("bool", isFound, or(isFound, not(and(isCollection, isUnsure))))];
  }

  #index(collection: Form, key: Form): Result {
    if (collection.kind === "other" || key.kind === "other") return undefined;
    if (collection.kind === "map")
      return key.kind === "string"
        ? byName(collection.map, key.term, ({ there, value }) => onlyIf(there, value.forms), [])
        : [];
    if (collection.kind !== "list" || !isNumber(key)) return [];
    const { list } = collection;
    if (key.term.op === "number") {
      const index = Number(key.term.value);
      return Number.isSafeInteger(index) && index >= 0
        ? onlyIf(lt(key.term, list.size()), list.at(index).forms)
        : [];
    }
    if (!list.items || list.items.length > MAX_LISTED) return undefined;
    return list.items.flatMap((item, index) => onlyIf(eq(key.term, number(index)), item.forms));
  }

  #opaque(untold: readonly (readonly Form[])[]): Form[] {
    const { problem, callee, operands } = this;
    const when = any(untold.map(whenAll));
    // Only for scalars can the real evaluator be asked.
    const isUnaskable = (forms: readonly Form[]): boolean =>
      forms.some((form, index) => !isScalar(form) && operands[index]?.constant === undefined);
    problem.wish("buildable", not(any(untold.filter(isUnaskable).map(whenAll))));
    const results = untold.flatMap((forms) => this.#fitting(forms)).map(({ result }) => result);
    const holdsTexts = results.every((result) => result.kind !== "list" || result.items.kind === "string");
    const range: Range = {
      kinds: ANYTHING.kinds.filter((kind) => results.some((result) => admits(result.kind, kind))),
      mayBeUnknown: !untold.every((forms) => this.#isTotal(forms)),
      members: holdsTexts && results.every(({ kind }) => kind !== "map" && kind !== "dyn") ? TEXT : ANYTHING,
    };
    const result = opaque(problem, {
      name: this.#name,
      operands,
      range,
      when,
      gap: `\`${callee.name.replaceAll(/^@|^_(?=\W)|(?<=\W)_/g, "")}\``,
      hints: operands.flatMap(({ constant: value }) =>
        [value]
          .flat()
          .slice(0, 3)
          .filter((hint) => typeof hint === "string"),
      ),
      run: (values) => runCall(callee, values),
    });

    const [least, most] = CALENDAR_RANGES.get(this.#name) ?? [];
    if (least !== undefined && most !== undefined) {
      const isTime = fits(this.#operand(0), ({ kind }) => (kind === "timestamp" ? TRUE : FALSE));
      const isOutside = fits(result, (form) =>
        form.kind === "int" ? not(between(least, form.term, most)) : FALSE,
      );
      problem.assume(not(and(isTime, isOutside)));
    }
    return onlyIf(when, result.forms);
  }

  /** The builtins take some operands that no signature lists, and then any of its results is possible. */
  #fitting(forms: readonly Form[]): readonly Signature[] {
    const fitting = this.#signatures.filter(({ parameters }) =>
      parameters.every((parameter, index) => admits(parameter, forms[index]?.kind)),
    );
    return fitting.length > 0 ? fitting : this.#signatures;
  }

  #isTotal(forms: readonly Form[]): boolean {
    if (this.#name === "_==_") return forms.every(isJson);
    if (isAffix(this.#name) || /^_(?:\+|<=?|>=?)_$/.test(this.#name))
      return forms.every(({ kind }) => kind === "string");
    const probe = { string: "", timestamp: new Timestamp(0n) }[forms[0]?.kind as string];
    const others = this.operands.slice(1).map((operand) => operand.constant);
    if (!TOTAL.test(this.#name) || probe === undefined || !others.every((value) => value !== undefined))
      return false;
    const outcome = runCall(this.callee, [probe, ...others]);
    return outcome !== undefined && !isUnknown(outcome);
  }
}

/** Whether a value of a declared type can have this kind of form. */
function admits(declared: Signature["result"]["kind"], kind: Kind | undefined): boolean {
  if (kind === "other" && ["uint", "bytes", "double", "map"].includes(declared)) return true;
  return declared === "dyn" || declared === kind;
}

function isJson(form: Form): boolean {
  if (form.kind === "list") return form.list.isJson === true;
  return form.kind === "map" ? form.map.isJson === true : form.kind !== "other";
}

function combinations(operands: readonly Symbolic[]): Form[][] {
  return operands.reduce<Form[][]>(
    (sofar, { forms }) => sofar.flatMap((some) => forms.map((form) => [...some, form])),
    [[]],
  );
}

function whenAll(forms: readonly Form[]): Term {
  return all(forms.map(({ when }) => when));
}

function bool(term: Term): Form[] {
  return [scalar("bool", term)];
}

function byName(map: Dictionary, name: Term, use: (member: Member) => Form[], otherwise: Form[]): Result {
  if (name.op === "text") return use(map.member(name.value));
  if (!map.names || map.names.length > MAX_LISTED) return undefined;
  const isListed = any(map.names.map((listed) => eq(name, text(listed))));
  return [
    ...map.names.flatMap((listed) => onlyIf(eq(name, text(listed)), use(map.member(listed)))),
    ...onlyIf(not(isListed), otherwise),
  ];
}
