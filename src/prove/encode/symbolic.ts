// What an expression gives, for every request at once.
import { Unknown } from "../../cel/unknown.js";
import { isList, isPlainMap, KeyedMap, type Outcome, type Value } from "../../cel/value.js";
import { remember } from "../../policy/remember.js";
import { sha256 } from "../../protocol/digest.js";
import type { Json } from "../../protocol/json.js";
import { and, any, FALSE, ite, not, number, type Term, text, TRUE, truth, ZERO } from "../terms.js";

export interface Symbolic {
  /** Equal keys mean the same value in every request, whichever policy they come from. */
  readonly key: string;
  /** At most one holds. If none does, the value is unknown. */
  readonly forms: readonly Form[];
  readonly constant?: Value;
}

export type Form = Scalar | ListForm | MapForm | { readonly kind: "other"; readonly when: Term };
export type Kind = Form["kind"];

/** Times are in nanoseconds. What is left, such as bytes, a uint and NaN, is `other`, of which nothing is known. */
export interface Scalar {
  readonly kind: "null" | "bool" | "int" | "double" | "string" | "timestamp" | "duration" | "type";
  readonly when: Term;
  readonly term: Term;
}

export interface ListForm {
  readonly kind: "list";
  readonly when: Term;
  readonly list: List;
}

export interface MapForm {
  readonly kind: "map";
  readonly when: Term;
  readonly map: Dictionary;
}

/** Turns a value into the JSON that the solver has chosen for it. */
export interface Reader {
  holds(term: Term): boolean;
  number(term: Term): number;
  json(value: Symbolic): Json;
}

export interface List {
  /** Whether it is sure to hold no unknown, at any depth. */
  readonly isJson?: boolean;
  /** Present if they can be listed. */
  readonly items?: readonly Symbolic[];
  size(): Term;
  /** Only for an index below the size. */
  at(index: number): Symbolic;
  /** `key` names the test. `only` is the one value that can pass it, if there is just one. */
  some(key: string, test: (item: Symbolic) => Term, only?: Symbolic): Term;
  /** Present in a list that the request supplies. */
  read?(reader: Reader): Json;
}

export interface Dictionary {
  readonly isJson?: boolean;
  /** All the keys that it can have, if they can be listed. */
  readonly names?: readonly string[];
  member(name: string): Member;
  /** The name is undefined for a key that nothing asks for by name. */
  some(key: string, test: (name: string | undefined, value: Symbolic) => Term): Term;
  read?(reader: Reader): Json;
}

export interface Member {
  readonly there: Term;
  readonly value: Symbolic;
}

export const UNKNOWN: Symbolic = { key: "unknown", forms: [] };
const ABSENT: Member = { there: FALSE, value: UNKNOWN };

/** Infinity is the next power of two after the largest double, which keeps every comparison right. */
export const INFINITY = 2n ** 1024n;

const LONGEST_KEY = 60;

export function keyOf(...parts: unknown[]): string {
  const key = JSON.stringify(parts);
  return key.length > LONGEST_KEY ? sha256(key).slice(0, 32) : key;
}

export function scalar(kind: Scalar["kind"], term: Term, when = TRUE): Scalar {
  return { kind, when, term };
}

export function isScalar(form: Form): form is Scalar {
  return form.kind !== "list" && form.kind !== "map" && form.kind !== "other";
}

export function isNumber(form: Form): form is Scalar & { kind: "int" | "double" } {
  return form.kind === "int" || form.kind === "double";
}

export function isKnown({ forms }: Symbolic): Term {
  return any(forms.map(({ when }) => when));
}

/** Whether the value has a form that passes `test`. */
export function fits({ forms }: Symbolic, test: (form: Form) => Term): Term {
  return any(forms.map((form) => and(form.when, test(form))));
}

export function isTrue(value: Symbolic): Term {
  return fits(value, (form) => (form.kind === "bool" ? form.term : FALSE));
}

export function isFalse(value: Symbolic): Term {
  return fits(value, (form) => (form.kind === "bool" ? not(form.term) : FALSE));
}

/** As a condition, whatever is not a Boolean is unknown. */
export function isNeither(value: Symbolic): Term {
  return not(fits(value, ({ kind }) => truth(kind === "bool")));
}

export function onlyIf(test: Term, forms: readonly Form[]): Form[] {
  return test === FALSE ? [] : forms.map((form) => ({ ...form, when: and(test, form.when) }));
}

/** A value from forms that exclude each other. Scalars of one kind are merged. */
export function symbolic(key: string, forms: readonly Form[]): Symbolic {
  const possible = forms.filter(({ when }) => when !== FALSE);
  const byKind = new Map<Scalar["kind"], Scalar[]>();
  for (const form of possible.filter(isScalar)) remember(byKind, form.kind, (): Scalar[] => []).push(form);
  const scalars = [...byKind].map(([kind, same]) =>
    scalar(kind, termOf(same), any(same.map(({ when }) => when))),
  );
  return { key, forms: [...scalars, ...possible.filter((form) => !isScalar(form))] };
}

/** By halves, so that a long table makes no deep term. */
function termOf(forms: readonly Scalar[]): Term {
  if (forms.length < 2) return forms[0]?.term ?? ZERO;
  const first = forms.slice(0, forms.length >> 1);
  return ite(any(first.map(({ when }) => when)), termOf(first), termOf(forms.slice(first.length)));
}

/** `yes` if `test` holds, and else `no`. */
export function either(key: string, test: Term, yes: Symbolic, no: Symbolic): Symbolic {
  return symbolic(key, [...onlyIf(test, yes.forms), ...onlyIf(not(test), no.forms)]);
}

const COLLECTIONS = new WeakMap<object, Symbolic>();

export function constant(value: Outcome): Symbolic {
  if (value instanceof Unknown) return UNKNOWN;
  if (typeof value !== "object" || value === null) return describe(value);
  const known = COLLECTIONS.get(value) ?? describe(value);
  COLLECTIONS.set(value, known);
  return known;
}

function describe(value: Value): Symbolic {
  const [identity, form] = identify(value);
  return { key: keyOf(form.kind, identity), forms: [form], constant: value };
}

const OTHER: Form = { kind: "other", when: TRUE };

function identify(value: Value): [identity: unknown, form: Form] {
  if (value === null) return [null, scalar("null", ZERO)];
  if (typeof value === "boolean") return [value, scalar("bool", truth(value))];
  if (typeof value === "string") return [value, scalar("string", text(value))];
  if (typeof value === "bigint") return [String(value), scalar("int", number(value))];
  if (typeof value === "number") {
    if (Number.isNaN(value)) return ["NaN", OTHER];
    const finite = Number.isFinite(value) ? value : BigInt(Math.sign(value)) * INFINITY;
    return [Object.is(value, -0) ? "-0" : String(value), scalar("double", number(finite))];
  }
  if (isList(value)) {
    // Copies, so that a loop pays for each item, even if YAML has made two of them one object.
    const items = value.map((item) => ({ ...constant(item) }));
    return [items.map(({ key }) => key), listOf(items)];
  }
  if (isPlainMap(value)) {
    const members = Object.entries(value).map(([name, member]) => [name, constant(member as Value)] as const);
    const form = mapOf(members.map(([name, member]) => [name, () => member]));
    return [members.map(([name, { key }]) => [name, key]), form];
  }
  if (value instanceof KeyedMap)
    return [
      [...value.entries.values()].map((entry) => [constant(entry.key).key, constant(entry.value).key]),
      OTHER,
    ];
  switch (value.kind) {
    case "timestamp":
    case "duration":
      return [String(value.value), scalar(value.kind, number(value.value))];
    case "type":
      return [value.value, scalar("type", text(value.value))];
    case "uint":
    case "bytes":
      return [`${value.kind} ${String(value.value)}`, OTHER];
  }
}

export function listOf(items: readonly Symbolic[]): ListForm {
  const list: List = {
    items,
    size: () => number(items.length),
    at: (index) => items[index] ?? UNKNOWN,
    some: (_key, test) => any(items.map((item) => test(item))),
  };
  return { kind: "list", when: TRUE, list };
}

/** A member is made when it is first read. It is always there, unless `there` says when. */
export type Entry = readonly [name: string, value: () => Symbolic, there?: Term];

export function mapOf(entries: readonly Entry[]): MapForm {
  const byName = new Map(entries.map((entry) => [entry[0], entry]));
  const names = [...byName.keys()];
  const member = (name: string): Member => {
    const [, value, there = TRUE] = byName.get(name) ?? [];
    return value ? { there, value: value() } : ABSENT;
  };
  const some: Dictionary["some"] = (_key, test) =>
    any(names.map((name) => and(member(name).there, test(name, member(name).value))));
  return { kind: "map", when: TRUE, map: { names, member, some } };
}
