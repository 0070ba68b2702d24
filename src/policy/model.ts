import type { Program, Value } from "../cel/index.js";
import type { JsonObject } from "../protocol/json.js";
import type { SchemaGraph } from "./args/read.js";
import type { Check } from "./check-model.js";

/** A bundle joined with the floor: all that a decision needs, looked up by action. */
export interface Policy {
  /** A hash of the bundle's and the floor's parsed content. */
  readonly version: string;
  /** The same hash of the bundle alone, which names a published version. */
  readonly bundleVersion: string;
  readonly actions: ReadonlyMap<string, Action>;
  readonly undeclaredActions: UndeclaredActions | undefined;
  /** Of the bundle's rules and limits. */
  readonly ruleIds: readonly string[];
  /** Those that have ended too. */
  readonly exceptions: readonly Exception[];
  readonly emergencies: ReadonlyMap<string, Emergency>;
  /** The floor's and the bundle's. */
  readonly checks: readonly Check[];
  readonly lookups: readonly Lookup[];
}

/** A part of the bundle that lets more run, and ends by itself. */
export interface Exception {
  readonly key: "undeclaredActions" | "enforceFrom" | "skipWhenUnavailable";
  /** The id of its rule or check, if it has one. */
  readonly id: string | undefined;
  /** In epoch milliseconds. From this moment on it does not apply. */
  readonly until: number;
}

export interface UndeclaredActions {
  readonly until: number;
  /** Every pattern of a rule, limit or emergency. Names that match the same ones meet the same rules. */
  readonly patterns: readonly string[];
  /** Irreversible, with any arguments. Every restriction whose pattern matches applies, but only `*` grants. */
  named(name: string): Action;
}

/** Where a fact is fetched from. Only a bundle has these. */
export interface Lookup {
  readonly kind: "lookup";
  readonly name: string;
  /** A hash of all but the URL on which its fact depends. */
  readonly definition: string;
  /** As written, with its placeholders. */
  readonly url: string;
  readonly params: ReadonlyMap<string, Program>;
  readonly argsRead: readonly ArgumentRead[];
  readonly schema: ArgumentSchema;
  readonly timeoutMs: number;
  readonly keyEnv: string | undefined;
  /** Zero means that nothing is cached. */
  readonly cacheForMs: number;
}

export interface Emergency {
  readonly name: string;
  readonly description: string | undefined;
  readonly roles: readonly string[];
  readonly actions: readonly string[];
  readonly maxDurationMs: number;
}

export type Consequence = "none" | "reversible" | "irreversible";

export interface Action {
  readonly name: string;
  /** False if it is judged only because of `undeclaredActions`. */
  readonly isDeclared: boolean;
  readonly description: string | undefined;
  readonly consequence: Consequence;
  readonly runTimeoutMs: number;
  /** The arguments that its runs keep. */
  readonly runFields: readonly string[];
  readonly args: ArgumentSchema;
  /** By its rules of either phase, its limits and its lookups. */
  readonly argsRead: readonly ArgumentRead[];
  readonly request: Phase;
  /** Present when a rule with `phase: result` covers this action. */
  readonly result: Phase | undefined;
  /** What an allow adds to the session. */
  readonly labels: readonly string[];
  /** Whether any expression in the policy can read this action's count, so that allows must be counted. */
  readonly counted: boolean;
}

/** The rules for a request, or for its result, and the facts that they read, directly or through `vars`. */
export interface Phase {
  /** The floor's part, when it has one for this action, and then the bundle's, even if that is empty. */
  readonly layers: readonly Layer[];
  /** Present when an expression reads `session`. */
  readonly session: SessionReads | undefined;
  readonly readsService: boolean;
  /** The emergencies that an expression reads and that cover this action. */
  readonly emergencies: readonly string[];
  /** Each rule that has `enforceFrom`, with a layer that holds it alone. */
  readonly dated: readonly { readonly rule: Rule; readonly alone: Layer }[];
}

export interface SessionReads {
  /** The actions whose counts it can read. */
  readonly counts: readonly string[];
}

/** A place in the arguments that an expression reads. */
export interface ArgumentRead {
  /** Null stands for any item or member. */
  readonly path: readonly (string | null)[];
  /** Whether all that lies below is read too, and not only that the place is there. */
  readonly isWhole: boolean;
}

export interface ArgumentSchema {
  /** The schema as it was read, for proofs. */
  readonly graph: SchemaGraph;
  /** A hash of the schema. */
  readonly definition: string;
  readonly hasWriteOnly: boolean;
  /** Never changes `args`. Given `reads`, what runs lacks the defaults that are neither read nor required. */
  check(args: JsonObject, reads?: readonly ArgumentRead[]): CheckedArguments | InvalidArguments;
  /** As `check`, but a key that a closed object does not list is dropped, and not refused. */
  keepListed(reply: JsonObject): CheckedArguments | InvalidArguments;
  /** As `check`, for arguments that passed it before some of their values were masked. */
  assumeValid(args: JsonObject): CheckedArguments | InvalidArguments;
  /** Whether `check` might say otherwise if it saw what the masks stand for. */
  dependsOnMasks(args: JsonObject): boolean;
  /** A copy for reviewers, with every `writeOnly` value masked. */
  mask(args: JsonObject): JsonObject;
}

export interface CheckedArguments {
  readonly valid: true;
  /** What runs, with its defaults: the very object that was passed, if none was needed. */
  readonly json: JsonObject;
  /** With every default, where `json` may lack some. */
  readonly filled?: JsonObject;
  /** As expressions see it, with every default and the schema's integers as CEL ints. */
  readonly value: Value;
}

export interface InvalidArguments {
  readonly valid: false;
  /** The top-level argument at fault, when there is one. It may be the caller's own text. */
  readonly argument: string | undefined;
  /** For the trail: the keyword and its place in the schema, with nothing from the request. */
  readonly cause: string;
}

/** The rules and limits of one source for one action, with the `data` that they read. */
export interface Layer {
  readonly source: "floor" | "bundle";
  readonly data: JsonObject;
  readonly allow: readonly Rule[];
  readonly deny: readonly Rule[];
  readonly approval: readonly ApprovalRule[];
  readonly redact: readonly RedactRule[];
  readonly limits: readonly Limit[];
  /** The checks that these rules redact with, or read as `checks.NAME` or `session.scores.NAME`. */
  readonly checks: readonly Check[];
  /** The lookups that these rules read as `facts.NAME`. */
  readonly lookups: readonly Lookup[];
}

export interface Rule {
  /** Unique in the policy: ids from the floor start with `floor:`. */
  readonly id: string;
  /** Left out means always. */
  readonly when: Program | undefined;
  /** In epoch milliseconds. Before it the rule counts as false. No allow rule or limit has one. */
  readonly enforceFrom: number | undefined;
  /** The author's text for the caller. */
  readonly message: string | undefined;
  /** The author's text for reviewers and operators. */
  readonly description: string | undefined;
}

export interface RedactRule extends Rule {
  readonly checks: readonly Check[];
}

export interface ApprovalRule extends Rule {
  /** A hash of the rule's definition. A changed rule makes a new scope. */
  readonly definition: string;
  readonly onUnknown: "indeterminate" | "match";
  /** Empty means any reviewer. */
  readonly roles: readonly string[];
  readonly quorum: number;
  readonly pendingForMs: number;
  readonly grantForMs: number;
  readonly uses: number;
  /** Stands in for the args in the approval's scope. */
  readonly scope: readonly Program[] | undefined;
  /** Each gives an id, or a list of ids, that may not approve. */
  readonly exclude: readonly Program[];
  /** Each gives an id, or a list of ids. If present, only those are asked. */
  readonly by: readonly Program[] | undefined;
}

export interface Limit extends Rule {
  /** Their values together name the window. Empty means one window for everyone. */
  readonly per: readonly Program[];
  /** Left out means 1. */
  readonly amount: Program | undefined;
  readonly max: number;
  readonly windowMs: number;
}
