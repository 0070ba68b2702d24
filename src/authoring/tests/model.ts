import type { ReportedStatus } from "../../protocol/constants.js";
import type { JsonObject } from "../../protocol/json.js";
import type { Expectation, Given, Vote } from "./format.js";

/** A test with its defaults laid in and its names turned into the policy's ids. */
export interface PolicyTest {
  readonly file: string;
  readonly name: string;
  readonly startsAt: number;
  readonly session: SessionHistory | undefined;
  readonly emergencies: readonly string[];
  readonly env: Readonly<Record<string, string>>;
  readonly steps: readonly Step[];
}

export type SessionHistory = Required<NonNullable<Given["session"]>> & { readonly id: string };

/** The facts that can differ from one step to the next. */
export type Circumstances = Pick<Given, "caller" | "checks" | "facts" | "user" | "store">;

export interface Step {
  /** `file:line:column`. */
  readonly place: string;
  readonly given: Circumstances;
  readonly move: Move;
}

export type Move =
  | Ask
  | ({ readonly kind: "approve" | "reject" | "revoke" } & Vote)
  | { readonly kind: "wait"; readonly ms: number }
  | { readonly kind: "report"; readonly status: ReportedStatus }
  | { readonly kind: "resolve"; readonly status: "completed" | "failed" }
  | { readonly kind: "start" | "end"; readonly emergency: string };

export interface Ask {
  readonly kind: "expect";
  readonly body: JsonObject;
  readonly expected: Expectation;
  readonly times: number;
}
