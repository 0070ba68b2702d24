// What a JSON Schema accepts, and what expressions then see. It mirrors `policy/args`.
import { toJson } from "../../cel/index.js";
import { listsProperties, typesInteger } from "../../policy/args/admit.js";
import {
  applying,
  expand,
  insists,
  itemNodes,
  memberNodes,
  type Nodes,
  partsOf,
} from "../../policy/args/applicable.js";
import { Rejection, resetBudget } from "../../policy/args/budget.js";
import { SchemaNode, sharedTypes, TYPES, typesOf } from "../../policy/args/node.js";
import type { SchemaGraph } from "../../policy/args/read.js";
import { Validation } from "../../policy/args/validation.js";
import { remember } from "../../policy/remember.js";
import { fingerprint } from "../../protocol/digest.js";
import type { Json, JsonObject } from "../../protocol/json.js";
import {
  all,
  and,
  any,
  between,
  count,
  eq,
  FALSE,
  implies,
  le,
  lt,
  not,
  number,
  or,
  type Term,
  TRUE,
  truth,
} from "../terms.js";
import { anything, JSON_VALUE } from "./any-value.js";
import { isWhole } from "./numbers.js";
import { opaque } from "./opaque.js";
import { equals } from "./operators.js";
import type { Problem } from "./problem.js";
import {
  constant,
  type Dictionary,
  either,
  fits,
  type Form,
  isKnown,
  isNumber,
  isScalar,
  isTrue,
  keyOf,
  type List,
  type Member,
  onlyIf,
  type Scalar,
  type Symbolic,
  symbolic,
} from "./symbolic.js";
import { sizeOfText } from "./texts.js";

/** The nodes that speak about a value, unless that depends on which branch the value around it takes. */
type Speaking = Nodes | "unsure";

const TYPE_OF: Partial<Record<Form["kind"], number>> = {
  null: TYPES.null,
  bool: TYPES.boolean,
  string: TYPES.string,
  int: TYPES.number,
  double: TYPES.number,
  list: TYPES.array,
  map: TYPES.object,
};

/** A recursive schema has no end. */
const MAX_DEPTH = 6;
/** No schema lists it, since no policy file can hold it. */
const UNLISTED_NAME = "\uD800";
const INTRICATE = "an intricate part of a schema";

export class Schema {
  readonly key: string;
  readonly #seen = new Map<string, Symbolic>();
  readonly #passes = new Map<string, Term>();

  constructor(
    private readonly problem: Problem,
    private readonly graph: SchemaGraph,
  ) {
    // Each node's path says what it is to its parent.
    this.key = fingerprint(
      graph.nodes.map((node) => [
        node.path,
        node.assertions,
        node.ref?.id,
        [node.default],
        node.default === undefined,
        node.contains?.min,
        node.contains?.max,
        node.properties !== undefined,
      ]),
    );
  }

  /** An action's arguments. `value` means nothing unless they are valid. */
  check(sent: Symbolic): { isValid: Term; value: Symbolic } {
    const { root } = this.graph;
    const value = this.#see(sent, [root], false);
    return { isValid: and(this.#pass(root, value, 0), this.#admit(value, [root], false, 0)), value };
  }

  /** A lookup's reply, from which unlisted keys are dropped. */
  keepListed(reply: Symbolic): { isValid: Term; value: Symbolic } {
    const { root } = this.graph;
    const whole = this.#see(reply, [root], false);
    const isValid = and(this.#pass(root, whole, 0), this.#admit(whole, [root], true, 0));
    return { isValid, value: this.#see(reply, [root], true) };
  }

  #unknowable(...about: unknown[]): Term {
    return this.problem.unknowable(keyOf(this.key, about), INTRICATE);
  }

  /** The parts of `nodes` that apply to every list, or to every map. */
  #partsFor(nodes: Speaking, sample: Json): Speaking {
    if (nodes === "unsure") return nodes;
    let isSure = true;
    resetBudget();
    const parts = applying(nodes, sample, { matches: () => (isSure = false) }, "all");
    const dependsOnPlace = parts.some(
      (part) => (Array.isArray(sample) ? part.prefixItems : part.patternProperties)?.length,
    );
    return isSure && !dependsOnPlace ? parts : "unsure";
  }

  /** With defaults filled in and integers as ints. The forms that cannot be valid are left out. */
  #see(value: Symbolic, nodes: Speaking, drops: boolean): Symbolic {
    if (nodes.length === 0) return value;
    const place = keyOf(this.key, nodes === "unsure" ? nodes : nodes.map(({ id }) => id), drops, value.key);
    return remember(this.#seen, place, () => {
      const types = nodes === "unsure" ? -1 : sharedTypes(nodes);
      const possible = value.forms.filter(({ kind }) => types & (TYPE_OF[kind] ?? 0));
      const integers = this.#integersIn(nodes);
      const forms = possible.flatMap((form): Form[] => {
        if (form.kind === "list") return [{ ...form, list: this.#seeList(form.list, nodes, drops, place) }];
        if (form.kind === "map") return [{ ...form, map: this.#seeMap(form.map, nodes, drops, place) }];
        if (form.kind !== "double" || integers === "none") return [form];
        const isInt =
          integers === "all" ? TRUE : and(isWhole(form.term), this.#unknowable("is an int", value.key));
        return [...onlyIf(isInt, [{ ...form, kind: "int" }]), ...onlyIf(not(isInt), [form])];
      });
      // A plain scalar keeps its key when some other part of the schema changes.
      const isPlain = possible.every(isScalar) && integers !== "some";
      const seen = symbolic(isPlain ? keyOf(value.key, types, integers) : place, forms);
      return typeof value.constant === "string" && possible.length > 0 ? value : seen;
    });
  }

  #integersIn(nodes: Speaking): "all" | "some" | "none" {
    const isIntegral = (node: SchemaNode): boolean => (typesOf(node) & TYPES.number) === TYPES.integer;
    if (nodes !== "unsure" && nodes.some(isIntegral)) return "all";
    resetBudget();
    return (nodes === "unsure" ? this.graph.nodes : expand(nodes, partsOf)).some(typesInteger)
      ? "some"
      : "none";
  }

  #itemNodes(nodes: Speaking): Speaking {
    const parts = this.#partsFor(nodes, []);
    return parts === "unsure" ? parts : itemNodes(parts)(0);
  }

  #seeList(list: List, nodes: Speaking, drops: boolean, place: string): List {
    const inner = this.#itemNodes(nodes);
    const see = (item: Symbolic): Symbolic => this.#see(item, inner, drops);
    return {
      isJson: true,
      size: () => list.size(),
      at: (index) => see(list.at(index)),
      some: (key, test, only) => list.some(keyOf(place, key), (item) => test(see(item)), only),
    };
  }

  #seeMap(map: Dictionary, nodes: Speaking, drops: boolean, place: string): Dictionary {
    const parts = this.#partsFor(nodes, {});
    const see = (name: string | undefined, value: Symbolic): Symbolic =>
      this.#see(value, nodesOf(parts, name), drops);
    const member = (name: string): Member => {
      const { there, value } = this.#withDefault(map.member(name), parts, name, place);
      const isKept = drops ? this.#isListed(nodes, parts, name, place) : TRUE;
      return { there: and(there, isKept), value: see(name, value) };
    };
    const defaulted = (parts === "unsure" ? this.graph.nodes : parts).flatMap(({ defaults }) => [
      ...(defaults?.keys() ?? []),
    ]);
    return {
      isJson: true,
      member,
      some: (key, test) =>
        or(
          map.some(keyOf(place, key), (name, value) => test(name, see(name, value))),
          ...defaulted.map((name) => and(member(name).there, test(name, member(name).value))),
        ),
    };
  }

  #withDefault(sent: Member, parts: Speaking, name: string, place: string): Member {
    const defaults = (parts === "unsure" ? this.graph.nodes : parts).filter((node) =>
      node.defaults?.has(name),
    );
    if (defaults.length === 0 || sent.there === TRUE) return sent;
    const filler =
      parts === "unsure" || defaults.length > 1
        ? anything(this.problem, keyOf(place, "default", name), INTRICATE, JSON_VALUE)
        : constant(defaults[0]?.defaults?.get(name) as Json);
    return {
      there: parts === "unsure" ? or(sent.there, this.#unknowable("is filled", place, name)) : TRUE,
      value: either(keyOf(sent.value.key, "or", filler.key), sent.there, sent.value, filler),
    };
  }

  /** Whether an object may have this key: it lists it, or is not closed. */
  #isListed(nodes: Speaking, parts: Speaking, name: string | undefined, key: string): Term {
    if (nodes === "unsure" || parts === "unsure") return this.#unknowable("lists", key, name);
    return truth(
      nodesOf(parts, name).length > 0 || !nodes.some((node) => insists(node, listsProperties, parts)),
    );
  }

  /** What failshut adds to the standard: objects are closed, and integers are safe. */
  #admit(value: Symbolic, nodes: Speaking, drops: boolean, depth: number): Term {
    if (nodes.length === 0) return TRUE;
    const test = keyOf(this.key, "is refused", drops, depth);
    return fits(value, (form) => {
      if (form.kind === "int") return between(Number.MIN_SAFE_INTEGER, form.term, Number.MAX_SAFE_INTEGER);
      if (form.kind !== "list" && form.kind !== "map") return TRUE;
      const parts = this.#partsFor(nodes, form.kind === "list" ? [] : {});
      if (parts === "unsure" || depth > MAX_DEPTH) return this.#unknowable("admits", value.key, drops);
      const admits = (inner: Symbolic, speaking: Speaking): Term =>
        this.#admit(inner, speaking, drops, depth + 1);
      if (form.kind === "list")
        return not(form.list.some(test, (item) => not(admits(item, this.#itemNodes(nodes)))));
      // So that no listed member is left to a witness, which has no name.
      for (const { properties } of parts) for (const name of properties?.keys() ?? []) form.map.member(name);
      const mayHold = (name: string | undefined): Term =>
        drops ? TRUE : this.#isListed(nodes, parts, name, value.key);
      return not(
        form.map.some(test, (name, member) => not(and(mayHold(name), admits(member, nodesOf(parts, name))))),
      );
    });
  }

  /** Whether `value` passes `node` as the standard reads it. */
  #pass(node: SchemaNode, value: Symbolic, depth: number): Term {
    const { assertions, ref, allOf = [], anyOf, oneOf, conditionals = [] } = node;
    if (assertions === false) return FALSE;
    if (depth > MAX_DEPTH) return this.#unknowable("passes", node.id, value.key);
    const passes = (part: SchemaNode | undefined): Term => (part ? this.#pass(part, value, depth) : TRUE);
    return remember(this.#passes, keyOf(node.id, value.key, depth), () =>
      all([
        isKnown(value),
        this.#isAmong(assertions, value),
        fits(value, (form) => and(hasType(node, form), this.#passAs(node, assertions, value, form, depth))),
        ...[ref, ...allOf].map(passes),
        anyOf ? any(anyOf.map(passes)) : TRUE,
        oneOf ? eq(count(oneOf.map(passes)), number(1)) : TRUE,
        node.not ? not(passes(node.not)) : TRUE,
        ...conditionals.map(({ test, met, unmet }) =>
          and(implies(passes(test), passes(met)), or(passes(test), passes(unmet))),
        ),
      ]),
    );
  }

  #isAmong({ enum: listed, const: only }: JsonObject, value: Symbolic): Term {
    const lists = [listed as Json[] | undefined, only === undefined ? undefined : [only]];
    return all(
      lists.map((list) =>
        list ? any(list.map((each) => isTrue(equals(this.problem, value, constant(each))))) : TRUE,
      ),
    );
  }

  #passAs(node: SchemaNode, assertions: JsonObject, value: Symbolic, form: Form, depth: number): Term {
    const bound = (keyword: string, holds: (limit: Term) => Term): Term =>
      assertions[keyword] === undefined ? TRUE : holds(number(assertions[keyword] as number));
    const sized = (least: string, most: string, size: () => Term): Term =>
      and(
        bound(least, (limit) => le(limit, size())),
        bound(most, (limit) => le(size(), limit)),
      );
    const unmodelled = (...parts: unknown[]): Term =>
      parts.some((part) => part !== undefined && part !== false)
        ? this.#unknowable("passes the rest", node.id, form.kind, value.key)
        : TRUE;
    const passes = (part: SchemaNode, inner: Symbolic): Term => this.#pass(part, inner, depth + 1);
    const breaks = keyOf(this.key, "breaks", node.id, depth);

    if (isNumber(form)) {
      const { term } = form;
      return and(
        sized("minimum", "maximum", () => term),
        bound("exclusiveMinimum", (limit) => lt(limit, term)),
        bound("exclusiveMaximum", (limit) => lt(term, limit)),
        this.#byValidator("multipleOf", assertions, value, form),
        assertions.format === "int32" || assertions.format === "int64"
          ? this.#byValidator("format", assertions, value, form)
          : TRUE,
      );
    }
    if (form.kind === "string") {
      return and(
        sized("minLength", "maxLength", () => sizeOfText(this.problem, value, form.term)),
        this.#byValidator("pattern", assertions, value, form),
        this.#byValidator("format", assertions, value, form),
      );
    }
    if (form.kind === "list") {
      const { items, prefixItems = [] } = node;
      const isTuple = prefixItems.length > 0;
      const { list } = form;
      return and(
        sized("minItems", "maxItems", () => list.size()),
        ...prefixItems.map((part, index) =>
          implies(lt(number(index), list.size()), passes(part, list.at(index))),
        ),
        items && !isTuple ? not(list.some(breaks, (item) => not(passes(items, item)))) : TRUE,
        unmodelled(isTuple && items, node.contains, node.unevaluatedItems, assertions.uniqueItems),
      );
    }
    if (form.kind !== "map") return TRUE;
    const { properties, patternProperties, additionalProperties: rest } = node;
    const { map } = form;
    const isOther = (name: string | undefined): boolean => name === undefined || !properties?.has(name);
    return and(
      ...((assertions.required as string[] | undefined) ?? []).map((name) => map.member(name).there),
      ...[...(properties ?? [])].map(([name, part]) =>
        implies(map.member(name).there, passes(part, map.member(name).value)),
      ),
      rest && !patternProperties
        ? not(map.some(breaks, (name, member) => (isOther(name) ? not(passes(rest, member)) : FALSE)))
        : TRUE,
      unmodelled(
        patternProperties,
        node.propertyNames,
        node.unevaluatedProperties,
        assertions.minProperties,
        assertions.maxProperties,
      ),
    );
  }

  /** A keyword that only the real validator can judge. */
  #byValidator(keyword: string, assertions: JsonObject, value: Symbolic, form: Scalar): Term {
    const demand = assertions[keyword];
    if (demand === undefined) return TRUE;
    const node = new SchemaNode(0, [], { [keyword]: demand });
    const result = opaque(this.problem, {
      name: keyOf(keyword, demand),
      operands: [{ key: keyOf(value.key, form.kind), forms: [{ ...form, when: TRUE }] }],
      range: { kinds: ["bool"] },
      when: form.when,
      gap: `a schema's \`${keyword}\``,
      hints: keyword === "pattern" ? [demand as string] : [],
      run: ([operand = null]) => {
        try {
          const json = typeof operand === "bigint" ? Number(operand) : toJson(operand);
          return json === undefined ? undefined : new Validation([node]).matches(node, json);
        } catch (error) {
          if (error instanceof Rejection) return undefined;
          throw error;
        }
      },
    });
    return isTrue(result);
  }
}

function nodesOf(parts: Speaking, name: string | undefined): Speaking {
  return parts === "unsure" ? parts : memberNodes(parts, name ?? UNLISTED_NAME);
}

function hasType({ assertions }: SchemaNode, form: Form): Term {
  const types =
    assertions && assertions.type !== undefined
      ? ([assertions.type].flat() as (keyof typeof TYPES)[])
      : undefined;
  if (types === undefined) return TRUE;
  if (isNumber(form) && !types.includes("number"))
    return types.includes("integer") ? isWhole(form.term) : FALSE;
  return truth(types.some((type) => TYPES[type] & (TYPE_OF[form.kind] ?? 0)));
}
