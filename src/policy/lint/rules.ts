import { quoted } from "../../protocol/printable.js";
import { itemsOf } from "../declarations.js";
import type { LimitDefinition, RuleDefinition, Written } from "../format.js";
import type { Draft } from "../source/conform.js";
import type { Located, Site } from "../source/site.js";
import { lintCoverage, lintDecimals, lintDuration, lintEnd, lintId, LONGEST_TRIAL } from "./context.js";
import { lintUsage, type Owner, type UsageContext } from "./usage.js";

type Rule = Draft<RuleDefinition>;

export function lintRulesAndLimits(context: UsageContext): void {
  const { rules, limits, source } = context.declared;
  lintIds([...rules, ...limits]);

  const allowed = new Set<readonly string[]>();
  const approvals: Located<readonly string[]>[] = [];
  let allowsAreKnown = source === "bundle" && context.declared.actions.complete;
  for (const { value: rule, site } of rules) {
    const coverage = lintCoverage(context, rule.actions, site.at("actions"));
    if (rule.effect === undefined || coverage.open) allowsAreKnown = false;
    if (rule.effect === "allow") allowed.add(coverage.actions);
    if (rule.effect === "require_approval") approvals.push({ value: coverage.actions, site });
    const readsResult = "phase" in rule && rule.phase !== "request";
    lintRule(context, { coverage, readsResult }, rule, site);
  }
  if (allowsAreKnown) lintReach(approvals, allowed);

  for (const { value: limit, site } of limits) {
    lintLimit(context, limit, site);
  }
}

function lintIds(entries: readonly Located<{ id?: string | undefined }>[]): void {
  const taken = new Map<string, Site>();
  for (const {
    value: { id },
    site,
  } of entries) {
    if (id === undefined) continue;
    const first = taken.get(id);
    lintId(id, site.at("id"));
    if (first === undefined) taken.set(id, site.at("id"));
    else site.at("id").error(`the id ${quoted(id)} is used twice`, `it is also at ${first.toString()}`);
  }
}

function lintRule(context: UsageContext, owner: Owner, rule: Rule, site: Site): void {
  lintEach(context, owner, "when", rule.when, site);
  if (rule.phase === "result" && (rule.effect === "allow" || rule.effect === "require_approval")) {
    site.at("phase").error("only a `deny` or `redact` rule can judge a result", "by then the action has run");
  }
  if (rule.effect === "allow" && context.declared.source === "floor") {
    site.at("effect").error("the floor has no `allow` rules", "it only restricts what the bundle allows");
  }
  if (rule.enforceFrom !== undefined)
    lintEnforceFrom(context, rule, rule.enforceFrom, site.at("enforceFrom"));
  if (rule.effect === "require_approval" && rule.approval !== undefined) {
    const { pendingFor, grantFor, scope, exclude, by } = rule.approval;
    const approval = site.at("approval");
    lintDuration(pendingFor, approval.at("pendingFor"));
    lintDuration(grantFor, approval.at("grantFor"));
    lintEach(context, owner, "scope", scope, approval);
    lintEach(context, owner, "exclude", exclude, approval);
    lintEach(context, owner, "by", by, approval);
  }
  if (rule.effect === "redact") {
    for (const name of itemsOf(rule.redact, site.at("redact"))) lintRedaction(context, name);
  }
}

function lintEnforceFrom(context: UsageContext, { effect }: Rule, date: string, site: Site): void {
  if (context.declared.source === "floor") {
    site.key.error("the floor's rules are always enforced", "try the rule in a bundle first");
  } else if (effect === "allow") {
    site.key.error(
      "an `allow` rule has nothing to enforce",
      "to grant from a date, test `now` in its `when`",
    );
  } else {
    // A date that has passed is no fault: the rule is now all that its author meant.
    lintEnd(context, date, site, LONGEST_TRIAL);
  }
}

function lintRedaction({ declared: { checks } }: UsageContext, { value: name, site }: Located<string>): void {
  checks.require(name, () => site);
  const kind = checks.get(name)?.value?.kind;
  if (kind === "http" || kind === "azure_content_safety") {
    site.warning(
      `the remote check ${quoted(name)} cannot locate what it finds, so a find is \`redaction_failed\``,
      "read it in a `deny` rule",
    );
  }
}

function lintLimit(context: UsageContext, limit: Draft<LimitDefinition>, site: Site): void {
  const owner = { coverage: lintCoverage(context, limit.actions, site.at("actions")), readsResult: false };
  for (const key of ["when", "per", "amount"] as const) lintEach(context, owner, key, limit[key], site);
  lintDecimals(limit.amount, site.at("amount"));
  lintDecimals(limit.max, site.at("max"));
  lintDuration(limit.window, site.at("window"));
}

function lintEach(
  context: UsageContext,
  owner: Owner,
  key: Parameters<typeof lintUsage>[2],
  written: Written | (Written | undefined)[] | undefined,
  parent: Site,
): void {
  for (const item of itemsOf(written, parent.at(key))) lintUsage(context, owner, key, item);
}

function lintReach(
  approvals: readonly Located<readonly string[]>[],
  allowed: Iterable<readonly string[]>,
): void {
  const reached = new Set<string>();
  for (const actions of allowed) {
    for (const action of actions) reached.add(action);
  }
  for (const { value: actions, site } of approvals) {
    if (!actions.some((action) => reached.has(action))) {
      site
        .at("actions")
        .warning(
          "no `allow` rule covers these actions, so nobody will be asked to approve them",
          "an approval rule only restricts: add an `allow` rule too",
        );
    }
  }
}
