import {
  type Checker,
  type CheckResult,
  type Finding,
  isRemote,
  redact,
  type Redaction,
} from "../checks/index.js";
import { evaluateFloor, type Facts, phaseOf, type Question } from "../rules/index.js";
import type { Check } from "../policy/check-model.js";
import { describeFault } from "../protocol/fault.js";
import type { Json } from "../protocol/json.js";
import { type Ledger, type Reading, RecordError, StoreError } from "../state/index.js";
import type { Case } from "./case.js";
import type { Mode } from "./failures.js";

export type CheckResults = ReadonlyMap<string, CheckResult>;

export interface Sources {
  readonly checker: Pick<Checker, "run">;
  readonly ledger: Ledger;
  /** The time that conditions see as `now`. */
  readonly clock: () => number;
}

/** The facts for one evaluation, with the store's reading or the reason that there is none. */
export interface Gathered {
  readonly facts: Facts & { readonly checks: CheckResults };
  readonly reading: Reading | undefined;
  readonly unread: { readonly mode: Mode; readonly cause: string } | undefined;
}

const NO_RESULTS: CheckResults = new Map();

export function contentOf({ args, result }: Question): Json {
  return result === undefined ? args.json : result;
}

/** `content` without what `checks` found in it. Throws if that cannot be done. */
export function redactWith(
  checks: readonly Check[],
  content: Json,
  results: CheckResults,
): { value: Json; redactions: Redaction[] } {
  const findings = checks.map(({ id }): [string, Finding] => {
    const result = results.get(id);
    if (result?.status !== "done") throw new Error("A check has no finding to redact with.");
    return [id, result];
  });
  return redact(content, new Map(findings));
}

/** Gathers the facts that one question needs. The store is read afresh each time; a check is run only once. */
export class Inquiry {
  private readonly sources: Sources;
  private readonly current: Case;
  private readonly question: Question;
  private readonly first: Check[] = [];
  /** The bundle's remote checks, which see nothing until the floor has passed it. */
  private readonly afterFloor: Check[] = [];
  private results: CheckResults = NO_RESULTS;

  constructor(sources: Sources, current: Case, question: Question) {
    this.sources = sources;
    this.current = current;
    this.question = question;
    for (const { source, checks } of phaseOf(question).layers) {
      for (const check of checks)
        (source === "bundle" && isRemote(check) ? this.afterFloor : this.first).push(check);
    }
  }

  /** Most questions need nothing from outside, and then there is nothing to wait for. */
  gather(): Gathered | Promise<Gathered> {
    const needsChecks = this.first.length > 0 || this.afterFloor.length > 0;
    return needsChecks || this.needsStore() ? this.fetch() : this.gathered(NO_STATE);
  }

  private async fetch(): Promise<Gathered> {
    const { question, first, afterFloor } = this;
    if (first.length > 0 && this.results === NO_RESULTS) await this.run(first, contentOf(question));
    const state = this.needsStore() ? await this.read() : NO_STATE;
    if (afterFloor.some(({ id }) => !this.results.has(id))) {
      const content = this.passedByFloor(this.gathered(state).facts);
      if (content !== undefined) await this.run(afterFloor, content);
    }
    return this.gathered(state);
  }

  /** The content as the floor lets it go, if it does. */
  private passedByFloor(facts: Facts): Json | undefined {
    this.current.layer = "rules";
    const verdict = evaluateFloor(this.question, facts);
    if (verdict.kind !== "permit") return undefined;
    this.current.layer = "redaction";
    const content = contentOf(this.question);
    return verdict.redact.length === 0 ? content : redactWith(verdict.redact, content, this.results).value;
  }

  private async run(checks: readonly Check[], content: Json): Promise<void> {
    this.current.layer = "checks";
    const results = await this.sources.checker.run(checks, content, this.current.cutoff);
    this.results = this.results === NO_RESULTS ? results : new Map([...this.results, ...results]);
  }

  private needsStore(): boolean {
    return phaseOf(this.question).emergencies.length > 0 || this.sessionToRead() !== undefined;
  }

  /** A session is read if a rule reads it, or if the decision may add to it. */
  private sessionToRead(): string | undefined {
    const { request, action, result } = this.question;
    if (request.session === undefined) return undefined;
    const marks = result === undefined && (action.labels.length > 0 || action.counted);
    const scores = [...this.first, ...this.afterFloor].some((check) => check.accumulate);
    return marks || scores || phaseOf(this.question).session ? request.session : undefined;
  }

  private async read(): Promise<State> {
    const { cutoff } = this.current;
    this.current.layer = "facts";
    try {
      const reading = await this.sources.ledger.read(
        this.sessionToRead(),
        phaseOf(this.question).emergencies,
        cutoff,
      );
      return { reading, unread: undefined };
    } catch (error) {
      // The facts are then unknown. The rules still run, because a deny may be known without them.
      return { reading: undefined, unread: storeFailure(error, cutoff) };
    }
  }

  private gathered({ reading, unread }: State): Gathered {
    const unreadSession = this.question.request.session === undefined ? "absent" : "unread";
    const facts = {
      now: this.sources.clock(),
      checks: this.results,
      session: reading && reading.session !== "absent" ? reading.session : unreadSession,
      emergencies: reading ? reading.emergencies : "unread",
    } as const;
    return { facts, reading, unread };
  }
}

type State = Omit<Gathered, "facts">;
const NO_STATE: State = { reading: undefined, unread: undefined };

function storeFailure(error: unknown, cutoff: number): { mode: Mode; cause: string } {
  if (error instanceof RecordError) return { mode: "malformed", cause: error.message };
  if (!(error instanceof StoreError)) return { mode: "throws", cause: describeFault(error) };
  // A timer can fire a moment before the time that it was set for.
  return { mode: performance.now() + 2 >= cutoff ? "late" : "unavailable", cause: error.message };
}
