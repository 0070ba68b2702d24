import { Budget, toJson, Unknown } from "../cel/index.js";
import type { Approval, Requirement } from "../protocol/approval.js";
import { canonicalJson, fingerprint } from "../protocol/digest.js";
import type { Json, JsonObject } from "../protocol/json.js";
import type { Form } from "./plan.js";
import { scopeOf, withProperties } from "./scope.js";
import type { ApprovalNeed } from "./verdict.js";

/** What reviewers are asked, and on what terms. */
export interface Proposal {
  /** Requests with the same scope share a proposal, and its grant. */
  readonly scope: string;
  readonly pendingForMs: number;
  readonly terms: Terms;
}

export type Terms = Pick<
  Approval,
  | "caller"
  | "subject"
  | "action"
  | "description"
  | "consequence"
  | "resource"
  | "session"
  | "args"
  | "excluded"
  | "uses"
  | "grantForMs"
> & { requirements: Omit<Requirement, "votes">[] };

export function proposalOf(sent: Form, final: Form): Proposal {
  const { caller, request, action, args } = final.question;
  const needs = [...sent.permit.approvals, ...final.permit.approvals];
  const excluded = [
    ...new Set([caller.id, request.subject.id, ...needs.flatMap((need) => need.excluded)]),
  ].sort();
  const shownArgs = action.args.mask(args.json);
  const byRule = new Map(needs.map((need) => [need.rule.id, need]));
  const smallest = (term: "uses" | "grantForMs" | "pendingForMs"): number =>
    Math.min(...needs.map((need) => need.rule[term]));
  return {
    scope: fingerprint({
      caller: caller.id,
      subject: withProperties(request.subject),
      action: action.name,
      resource: withProperties(request.resource ?? {}),
      session: request.session,
      args: needs.every((need) => need.scope) ? undefined : [sent.question.args.json, args.json],
      rules: [...new Set(needs.map((need) => canonicalJson([need.rule.definition, need.scope])))].sort(),
      // Or a grant could be used for a request that its reviewer may not approve.
      excluded,
    }),
    pendingForMs: smallest("pendingForMs"),
    terms: {
      caller: caller.id,
      subject: request.subject,
      action: action.name,
      description: action.description,
      consequence: action.consequence,
      resource: request.resource,
      session: request.session,
      args: shownArgs,
      requirements: [...byRule.values()].map((need) => requirementOf(need, final, shownArgs)),
      excluded,
      uses: smallest("uses"),
      grantForMs: smallest("grantForMs"),
    },
  };
}

function requirementOf(need: ApprovalNeed, form: Form, shownArgs: JsonObject): Terms["requirements"][number] {
  const { id, description, message, when, roles, quorum, scope } = need.rule;
  const values = scope && shownScope(need, form, shownArgs);
  return {
    rule: id,
    description: description ?? message,
    when: when?.source,
    unsure: need.unsure,
    roles: [...roles],
    quorum,
    scope: scope?.map(({ source }, index) => ({ expression: source, value: values?.[index] ?? null })),
  };
}

/** Worked out afresh from the args that reviewers see, so that a scope cannot show what those hide. */
function shownScope(
  { rule }: ApprovalNeed,
  { question, facts }: Form,
  shownArgs: JsonObject,
): Json[] | undefined {
  const layer = question.action.request.layers.find(({ approval }) => approval.includes(rule));
  if (layer === undefined) return undefined;
  const masked = canonicalJson(shownArgs) !== canonicalJson(question.args.json);
  const args = masked ? { valid: true as const, json: shownArgs, value: shownArgs } : question.args;
  const scope = scopeOf(layer, { ...question, args }, facts, new Budget());
  return rule.scope?.map((program) => {
    const value = program.run(scope);
    return value instanceof Unknown ? null : (toJson(value) ?? null);
  });
}
