// What the rules of one action read, in one form of a request: as it was sent, or after a redaction.
import type { Program } from "../../cel/index.js";
import type { SchemaNode } from "../../policy/args/node.js";
import type { Action, Check, Layer, Lookup } from "../../policy/index.js";
import { remember } from "../../policy/remember.js";
import { quoted } from "../../protocol/printable.js";
import { type Term, TRUE } from "../terms.js";
import type { AnyAction } from "./action.js";
import { anything, anyValue, JSON_OBJECT, JSON_VALUE } from "./any-value.js";
import { Expressions } from "./expressions.js";
import type { Problem } from "./problem.js";
import { type AnyRequest, type Finding, record } from "./request.js";
import { Schema } from "./schema.js";
import { constant, keyOf, scalar, type Symbolic, symbolic, UNKNOWN } from "./symbolic.js";

export interface Setting {
  readonly problem: Problem;
  readonly request: AnyRequest;
  readonly phase: "request" | "result";
}

export class Scope {
  readonly hasValidArgs: Term;
  /** Names the text that the checks judge. */
  readonly content: string;
  readonly #args: Symbolic;
  readonly #result: Symbolic;
  readonly #expressions = new Map<Layer, Expressions>();
  readonly #lookups = new Map<Lookup, Symbolic>();
  readonly #findings = new Map<Check, Finding>();

  /** `redaction` names what has been removed. All that is known of what is left is that the same gives the same. */
  constructor(
    readonly setting: Setting,
    readonly action: AnyAction,
    private readonly redaction?: string,
    content?: string,
  ) {
    const { problem, request, phase } = setting;
    const isRedacted = redaction !== undefined && phase === "request";
    const sent = isRedacted ? anyValue(problem, keyOf("redacted", redaction), JSON_OBJECT) : request.args;
    const { isValid, value } = new Schema(problem, action.action.args.graph).check(sent);
    this.hasValidArgs = isValid;
    // Made now, because an example needs one even if no rule reads it.
    if (phase === "request") this.#result = UNKNOWN;
    else
      this.#result =
        redaction === undefined
          ? request.result()
          : anyValue(problem, keyOf("redacted", redaction), JSON_VALUE);
    this.#args = value;
    this.content = content ?? keyOf(redaction, phase === "request" ? defaultsOf(action.action) : phase);
  }

  get steps(): number {
    return [...this.#expressions.values()].reduce((sum, { steps }) => sum + steps, 0);
  }

  /** Names all that a redaction's outcome depends on, besides the checks. */
  get key(): string {
    return keyOf(this.#args.key, this.content, [...this.#lookups.values()].map(({ key }) => key).sort());
  }

  valueOf(layer: Layer, program: Program | undefined): Symbolic {
    if (program === undefined) return constant(true);
    const { of } = this.action;
    const expressions = remember(this.#expressions, layer, () => {
      const made = new Map<string, Symbolic>();
      const roots = {
        root: (name: string): Symbolic => remember(made, name, () => this.#root(layer, name)),
        emergency: (name: string): Symbolic =>
          this.setting.request.emergency(name, this.action.isCoveredBy(name), this.#reachOf(name)),
      };
      return new Expressions(this.setting.problem, roots, of.content[layer.source]?.vars ?? {}, of.trees);
    });
    return expressions.valueOf(program.source);
  }

  finding(check: Check): Finding {
    return remember(this.#findings, check, () => {
      // Checks that are written alike give the same, but one of them can be late when the other is not.
      const twins = this.action.of.policy.checks.filter((other) => detectorOf(other) === detectorOf(check));
      const key = keyOf("check", detectorOf(check), twins.indexOf(check), this.content);
      return this.setting.request.finding(check, key, this.redaction === undefined);
    });
  }

  #reachOf(emergency: string): unknown {
    const { name, of, phase } = this.action;
    return name.constant === undefined
      ? of.content.bundle?.emergencies[emergency]?.actions
      : phase.emergencies.includes(emergency);
  }

  #root(layer: Layer, name: string): Symbolic {
    const { problem, request } = this.setting;
    switch (name) {
      case "subject":
      case "resource":
        return request.entity(name);
      case "context":
      case "caller":
      case "user":
        return request[name];
      case "now":
        return request.timestamp;
      case "action":
        return this.action.name;
      case "args":
        return this.#args;
      case "data":
        return constant(layer.data);
      case "result":
        return this.#result;
      case "checks":
        return byName("checks", layer.checks, (check) => checkValue(this.finding(check)));
      case "facts":
        return byName("facts", layer.lookups, (lookup) => this.#fact(layer, lookup));
      case "session": {
        const accumulating = layer.checks.filter((check) => check.accumulate);
        return request.session(
          this.action.phase.session?.counts ?? [],
          accumulating.map((check) => [check, this.finding(check)]),
        );
      }
      default:
        // Such as `service`. A root that is added later makes no proof wrong.
        return anything(problem, keyOf("root", name), quoted(name));
    }
  }

  /** No param may read `facts`. */
  #fact(layer: Layer, lookup: Lookup): Symbolic {
    return remember(this.#lookups, lookup, () => {
      const params = [...lookup.params].map(
        ([name, program]) => [name, this.valueOf(layer, program)] as const,
      );
      return this.setting.request.lookup(lookup, params);
    });
  }
}

function byName<T extends Check | Lookup>(
  root: string,
  sources: readonly T[],
  valueOf: (source: T) => Symbolic,
): Symbolic {
  const members = sources.map((source) => [source.name, valueOf(source)] as const);
  const key = keyOf(
    root,
    members.map(([name, value]) => [name, value.key]),
  );
  return record(
    key,
    TRUE,
    members.map(([name, value]) => [name, () => value]),
  );
}

function checkValue({ key, isDone, found, score, kinds }: Finding): Symbolic {
  return record(key, isDone, [
    ["found", () => symbolic(keyOf(key, "found"), [scalar("bool", found)])],
    ["score", () => symbolic(keyOf(key, "score"), [scalar("double", score)])],
    ["kinds", () => kinds],
  ]);
}

/** All that a check's score depends on. */
function detectorOf(check: Check): string {
  const ofItsUse = {
    id: null,
    name: null,
    accumulate: null,
    skipWhenUnavailable: null,
    threshold: null,
    timeoutMs: null,
  };
  return keyOf({ ...check, ...ofItsUse });
}

/** Checks judge the arguments that will run, which hold the defaults that are read or required. */
function defaultsOf({ args: { graph }, argsRead }: Action): unknown {
  const names = new Set(graph.nodes.flatMap(({ defaults }) => [...(defaults?.keys() ?? [])]));
  if (names.size === 0) return undefined;
  const isFlat =
    graph.nodes.every((node) => isPlainField(node) || node === graph.root) && !isComposed(graph.root);
  const reads = argsRead.filter(({ path: [name] }) => !isFlat || typeof name !== "string" || names.has(name));
  return [
    isFlat
      ? [[...(graph.root.defaults ?? [])], graph.root.required?.filter((name) => names.has(name))]
      : graph.nodes.map((node) => [node.path, node.assertions, node.default]),
    [...new Set(reads.map((read) => JSON.stringify(read)))].sort(),
  ];
}

function isPlainField({ path, defaults }: SchemaNode): boolean {
  return path[0] === "properties" && defaults === undefined;
}

function isComposed({ ref, conditionals, assertions }: SchemaNode): boolean {
  return (ref ?? conditionals ?? (assertions ? assertions.minProperties : undefined)) !== undefined;
}
