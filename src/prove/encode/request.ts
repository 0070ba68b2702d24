// Any request, with any facts, as the rules of any policy see it. It mirrors `rules/scope.ts`.
import type { Circumstances, SessionHistory } from "../../authoring/tests/model.js";
import type { Check, Lookup } from "../../policy/index.js";
import { remember } from "../../policy/remember.js";
import type { Json, JsonObject } from "../../protocol/json.js";
import {
  all,
  and,
  any,
  between,
  calculate,
  eq,
  FALSE,
  free,
  ite,
  le,
  not,
  number,
  type Term,
  text,
  TRUE,
  ZERO,
} from "../terms.js";
import { anyValue, JSON_OBJECT, JSON_VALUE, type Range, TEXT, TEXTS, USER_CLAIMS } from "./any-value.js";
import { onDoubles } from "./numbers.js";
import type { Problem } from "./problem.js";
import { Schema } from "./schema.js";
import {
  type Entry,
  fits,
  isScalar,
  keyOf,
  type ListForm,
  mapOf,
  onlyIf,
  type Reader,
  scalar,
  type Symbolic,
  symbolic,
} from "./symbolic.js";
import { notEmpty } from "./texts.js";

/** A request and the facts around it, in the terms of a policy test. */
export interface Example {
  readonly body: JsonObject;
  readonly given: Circumstances;
  /** In epoch milliseconds. Left out if nothing reads the time. */
  readonly now?: number;
  readonly session?: Partial<Omit<SessionHistory, "id">>;
  readonly emergencies?: readonly string[];
}

export interface Finding {
  readonly isDone: Term;
  readonly found: Term;
  readonly score: Term;
  readonly kinds: Symbolic;
  readonly key: string;
}

const LAST_INSTANT = Date.parse("9999-12-31T00:00:00Z");
const MAX_COUNT = Number.MAX_SAFE_INTEGER;

/** Each part is made when it is first read, and only those parts go into an example. */
export class AnyRequest {
  /** By path. Each gives undefined if the solver has left its part out. */
  readonly #parts = new Map<
    string,
    { path: readonly string[]; read: (reader: Reader) => Json | undefined }
  >();
  readonly #made = new Map<string, Symbolic>();
  readonly #findings = new Map<string, Finding>();

  constructor(
    private readonly problem: Problem,
    private readonly today: number,
  ) {}

  /** In epoch milliseconds. */
  get now(): Term {
    const now = free("now", "Int");
    this.#note(
      ["now"],
      (reader) => reader.number(now),
      () => {
        this.problem.assume(between(0, now, LAST_INSTANT));
        this.problem.wish("ordinary", le(number(this.today), now));
        this.problem.wish("exact", eq(number(this.today), now));
      },
    );
    return now;
  }

  get timestamp(): Symbolic {
    return symbolic("now", [scalar("timestamp", calculate("*", this.now, number(1e6)))]);
  }

  get action(): Symbolic {
    return this.#name(["body", "action"]);
  }

  get args(): Symbolic {
    return this.#input(["body", "args"], JSON_OBJECT);
  }

  result(): Symbolic {
    return this.#input(["body", "result"], JSON_VALUE);
  }

  get context(): Symbolic {
    return this.#input(["body", "context"], JSON_OBJECT);
  }

  entity(name: "subject" | "resource"): Symbolic {
    const has = (field: string): Term =>
      name === "subject" && field === "id" ? TRUE : free(`${name} has ${field}`);
    const id = ["body", name, "id"];
    return record(name, TRUE, [
      ["type", () => this.#name(["body", name, "type"], has("type")), has("type")],
      ["id", () => (name === "subject" ? this.#name(id) : this.#input(id, TEXT, has("id"))), has("id")],
      ["properties", () => this.#input(["body", name, "properties"], JSON_OBJECT)],
    ]);
  }

  get callerId(): Symbolic {
    return this.#input(["given", "caller", "id"], TEXT);
  }

  get caller(): Symbolic {
    return record("caller", TRUE, [
      ["id", () => this.callerId],
      ["roles", () => this.#input(["given", "caller", "roles"], TEXTS)],
    ]);
  }

  get user(): Symbolic {
    const isThere = free("there is a user");
    const id = this.#input(["given", "user", "id"], TEXT, isThere);
    return record("user", isThere, [
      ["id", () => id],
      ["claims", () => this.#input(["given", "user", "claims"], USER_CLAIMS, isThere)],
    ]);
  }

  /** `reach` names the actions that it covers. */
  emergency(name: string, covers: Term, reach: unknown): Symbolic {
    const isOn = and(covers, this.#unusual(["emergencies", name], true));
    const isKnown = ite(covers, this.#storeIsUp, TRUE);
    return symbolic(keyOf("emergency", name, reach), [scalar("bool", isOn, isKnown)]);
  }

  /** `scores` holds the checks that accumulate, with their findings in this turn. */
  session(counted: readonly string[], scores: readonly (readonly [Check, Finding])[]): Symbolic {
    const isSent = free("there is a session");
    const isLost = this.#history("is lost");
    const id = this.#name(["body", "session"], isSent);
    const isKnown = and(isSent, this.#storeIsUp, not(isLost));
    const scoresKey = keyOf(
      "scores",
      scores.map(([{ name, id: check }, { key }]) => [name, check, key]),
    );
    return record(keyOf("session", counted, scoresKey), isKnown, [
      ["id", () => id],
      ["labels", () => this.#input(["session", "labels"], TEXTS, isSent)],
      [
        "counts",
        () =>
          record(
            keyOf("counts", counted),
            TRUE,
            counted.map((action) => [action, () => this.#count(action, isSent)]),
          ),
      ],
      [
        "scores",
        () =>
          record(
            scoresKey,
            TRUE,
            scores.map(([check, finding]) => [check.name, () => this.#score(check, finding, isSent)]),
          ),
      ],
    ]);
  }

  /** `key` names the check and the text that it judges. Only a check of what was sent is part of an example. */
  finding(check: Check, key: string, isOfSent: boolean): Finding {
    const finding = this.#judged(
      check,
      remember(this.#findings, key, () => this.#anyFinding(check, key)),
    );
    if (!isOfSent) return finding;
    const { isDone, found, score, kinds } = finding;
    this.#note(["given", "checks", check.id], (reader) =>
      reader.holds(isDone)
        ? { found: reader.holds(found), score: reader.number(score), kinds: reader.json(kinds) }
        : "unavailable",
    );
    return finding;
  }

  lookup(lookup: Lookup, params: readonly (readonly [string, Symbolic])[]): Symbolic {
    const key = keyOf(
      "lookup",
      lookup.url,
      lookup.keyEnv,
      params.map(([name, value]) => [name, value.key]),
    );
    const reply = anyValue(this.problem, key, JSON_OBJECT);
    const replies = free(`${key} replies`);
    this.#note(["given", "facts", lookup.name], (reader) =>
      reader.holds(replies) ? reader.json(reply) : undefined,
    );
    const { isValid, value } = new Schema(this.problem, lookup.schema.graph).keepListed(reply);
    const isAsked = all(params.map(([, param]) => isUsableParam(param)));
    return symbolic(keyOf("fact", value.key), onlyIf(and(isAsked, replies, isValid), value.forms));
  }

  read(reader: Reader, action: string | undefined): Example {
    const whole: JsonObject = {
      body: { subject: { id: "someone" }, ...(action !== undefined && { action }) },
      given: {},
    };
    for (const { path, read } of this.#parts.values()) {
      const value = read(reader);
      if (value !== undefined) put(whole, path, value);
    }
    const { emergencies, ...example } = whole as unknown as Omit<Example, "emergencies"> & {
      emergencies?: JsonObject;
    };
    if (example.given.caller) example.given.caller.id ??= "local";
    return { ...example, ...(emergencies && { emergencies: Object.keys(emergencies) }) };
  }

  #note(path: readonly string[], read: (reader: Reader) => Json | undefined, first?: () => void): void {
    remember(this.#parts, JSON.stringify(path), () => {
      first?.();
      return { path, read };
    });
  }

  #input(path: readonly string[], range: Range, isThere = TRUE): Symbolic {
    const value = anyValue(this.problem, keyOf(path), range);
    this.#note(path, (reader) => (reader.holds(isThere) ? reader.json(value) : undefined));
    return value;
  }

  #name(path: readonly string[], isThere = TRUE): Symbolic {
    return remember(this.#made, keyOf(path), () => {
      const value = this.#input(path, TEXT, isThere);
      this.problem.assume(fits(value, (form) => (isScalar(form) ? notEmpty(form.term) : FALSE)));
      return value;
    });
  }

  /** Something that an example has only if it must. */
  #unusual(path: readonly string[], written: Json): Term {
    const isSo = free(keyOf(path));
    this.#note(
      path,
      (reader) => (reader.holds(isSo) ? written : undefined),
      () => this.problem.wish("ordinary", not(isSo)),
    );
    return isSo;
  }

  get #storeIsUp(): Term {
    return not(this.#unusual(["given", "store"], "unavailable"));
  }

  /** A gap in the session's history, which no policy test can bring about. */
  #history(what: string): Term {
    const isSo = this.problem.unknowable(`the history ${what}`, "a gap in a session's history");
    this.problem.wish("buildable", not(isSo));
    return isSo;
  }

  #count(action: string, isSent: Term): Symbolic {
    const path = ["session", "counts", action];
    const count = free(keyOf(path), "Int");
    this.#note(
      path,
      (reader) => (reader.holds(isSent) ? reader.number(count) : undefined),
      () => this.problem.assume(between(0, count, MAX_COUNT)),
    );
    return symbolic(keyOf(path), [scalar("int", count)]);
  }

  #score(check: Check, { isDone, score, key: findingKey }: Finding, isSent: Term): Symbolic {
    const path = ["session", "scores", check.id];
    const key = keyOf(path, findingKey);
    return remember(this.#made, key, () => {
      const earlier = free(keyOf(path), "Real");
      this.problem.assume(between(0, earlier, MAX_COUNT));
      this.#note(path, (reader) => (reader.holds(isSent) ? reader.number(earlier) : undefined));
      const isKnown = and(isDone, not(this.#history(`lacks a score of ${check.id}`)));
      return symbolic(key, onlyIf(isKnown, onDoubles(this.problem, key, "+", earlier, score)));
    });
  }

  #anyFinding(check: Check, key: string): Finding {
    const { problem } = this;
    const [isDone, score] = [free(`${key} is done`), free(`${key} score`, "Real")];
    const kinds = anyValue(problem, `${key} kinds`, TEXTS);
    const { list } = kinds.forms[0] as ListForm;
    const hasKinds = list.some("any", () => TRUE);
    problem.doubles.push(score);
    problem.assume(between(0, score, 1));
    problem.wish("ordinary", isDone);
    problem.wish("ordinary", and(eq(score, ZERO), not(hasKinds)));
    if (!("threshold" in check)) problem.assume(eq(score, ite(hasKinds, number(1), ZERO)));
    if (check.kind === "pii") {
      const isListed = (kind: Symbolic): Term => any(check.kinds.map((listed) => isText(kind, listed)));
      problem.assume(not(list.some("is not listed", (kind) => not(isListed(kind)))));
    }
    return { key, isDone, score, kinds, found: hasKinds };
  }

  /** Two versions of a check that differ only in their threshold get the same score. */
  #judged(check: Check, finding: Finding): Finding {
    if (!("threshold" in check)) return finding;
    const key = keyOf(finding.key, check.threshold);
    const reaches = le(number(check.threshold), finding.score);
    if (check.kind === "injection") return { ...finding, key, found: reaches };
    // A service may also say so itself, whatever its score.
    const [says, found] = [free(`${finding.key} says`), free(`${finding.key} says found`)];
    this.problem.wish("ordinary", not(says));
    return { ...finding, key, found: ite(says, found, reaches) };
  }
}

export function record(key: string, isKnown: Term, entries: readonly Entry[]): Symbolic {
  return symbolic(key, onlyIf(isKnown, [mapOf(entries)]));
}

export function isText(value: Symbolic, wanted: string): Term {
  return fits(value, (form) => (form.kind === "string" ? eq(form.term, text(wanted)) : FALSE));
}

function isUsableParam(param: Symbolic): Term {
  const isBad = any(["", ".", ".."].map((bad) => isText(param, bad)));
  return and(
    not(isBad),
    fits(param, ({ kind }) => (["null", "list", "map"].includes(kind) ? FALSE : TRUE)),
  );
}

function put(whole: JsonObject, [name = "", ...rest]: readonly string[], value: Json): void {
  if (rest.length > 0 && !Object.hasOwn(whole, name)) whole[name] = {};
  if (rest.length > 0) put(whole[name] as JsonObject, rest, value);
  else Object.defineProperty(whole, name, { value, enumerable: true, writable: true, configurable: true });
}
