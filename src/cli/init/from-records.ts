import { isMask } from "../../policy/args/masks.js";
import { remember } from "../../policy/remember.js";
import { counted, someOf } from "../../policy/wording.js";
import { isJsonObject } from "../../protocol/json.js";
import { printable, quoted } from "../../protocol/printable.js";
import type { RequestRecord } from "../../recording/format.js";
import { forEachRecord } from "../read-records.js";
import { tryLoading } from "./actions.js";
import type { Files } from "./bundle.js";
import { exampleOf } from "./example.js";
import { refuseOccupied, writeBundle } from "./run.js";
import { SeenValues } from "./seen-values.js";
import { comment, yamlText } from "./yaml-text.js";

const MOST_ACTIONS = 2000;

const ACTIONS_HEAD = `# The actions in the records, with the arguments that they were sent. Any other is denied.
#
# Each is irreversible until you give it a \`consequence\`. An argument is required if every request had it.
failshut: 1

actions:
`;

const RULES_HEAD = `# What the records show, which is not yet what you intend: anyone may ask for an action that was allowed once.
# A condition narrows a rule, as in:
#
#   when: subject.id.startsWith("support-")
failshut: 1

rules:
`;

const TESTS_HEAD = `# Run these with \`failshut test DIR --coverage\`. Their values are made up, so that no recorded one is kept here.
failshut: 1

defaults:
  request:
    subject: { id: someone }

tests:
`;

/** The furthest that any request for an action got. */
type Furthest = "allow" | "pending_approval" | "deny";

const TITLES: Record<Furthest, string> = {
  allow: "is allowed",
  pending_approval: "needs approval",
  deny: "is denied",
};

/** The requests for one action. */
class Traffic {
  readonly passed = new SeenValues();
  readonly stopped = new SeenValues();
  allowed = 0;

  get furthest(): Furthest {
    return this.allowed > 0 ? "allow" : this.passed.count > 0 ? "pending_approval" : "deny";
  }

  get count(): number {
    return this.passed.count + this.stopped.count;
  }

  /** What was stopped may have been stopped for its arguments, so those count only if there are no others. */
  get args(): SeenValues {
    return this.passed.count > 0 ? this.passed : this.stopped;
  }
}

/** Writes a bundle that declares the actions in a team's records, and grants those that were granted. */
export async function initFromRecords(dir: string, records: string, team: string): Promise<void> {
  await refuseOccupied(dir);
  const seen = new Map<string, Traffic>();
  await forEachRecord(records, team, (record) => see(seen, record));
  if (seen.size >= MOST_ACTIONS) warn(`only the first ${MOST_ACTIONS} actions are declared.`);

  const actions: [string, Traffic][] = [];
  for (const [name, traffic] of [...seen].sort(([a], [b]) => (a < b ? -1 : 1))) {
    await tryLoading(name, { args: traffic.args.schema() }).then(
      () => actions.push([name, traffic]),
      (error: Error) => warn(`${quoted(name)} is not declared, so it is denied: ${error.message}.`),
    );
  }
  if (actions.length === 0) throw new Error("The records show no action to declare, so nothing was written.");

  const named = (...kinds: Furthest[]): string[] =>
    actions.filter(([, { furthest }]) => kinds.includes(furthest)).map(([name]) => name);
  const widened = actions.filter(([, { furthest, allowed, count, stopped }]) =>
    furthest === "allow" ? allowed < count : furthest !== "deny" && stopped.count > 0,
  );
  if (widened.length > 0)
    warn(
      `some requests for ${someOf(widened.map(([name]) => name))} were held or stopped, and no rule here does that.`,
    );
  const tally = `Allowed: ${named("allow").length}. Held for approval: ${named("pending_approval").length}. Denied: ${named("deny").length}.`;
  await writeBundle(dir, filesOf(actions, named), tally);
}

function see(seen: Map<string, Traffic>, { request, outcome, stopped }: RequestRecord): void {
  const { action, args = {}, result } = isJsonObject(request) ? request : {};
  if (stopped || result !== undefined || typeof action !== "string" || isMask(action) || !isJsonObject(args))
    return;
  if (seen.size >= MOST_ACTIONS && !seen.has(action)) return;
  const traffic = remember(seen, action, () => new Traffic());
  traffic[outcome === "allow" || outcome === "pending_approval" ? "passed" : "stopped"].add(args);
  if (outcome === "allow") traffic.allowed++;
}

function filesOf(actions: readonly [string, Traffic][], named: (...kinds: Furthest[]) => string[]): Files {
  const declarations = actions.map(
    ([name, { args, count }]) =>
      comment(`${counted(count, "request")}.`, 2) + yamlText({ [name]: { args: args.schema() } }, 2),
  );
  const rules = [
    { id: "recorded", effect: "allow", actions: named("allow", "pending_approval") },
    { id: "always-reviewed", effect: "require_approval", actions: named("pending_approval") },
    { id: "never-allowed", effect: "deny", actions: named("deny") },
  ].filter((rule) => rule.actions.length > 0);
  const tests = actions.map(([action, { args, furthest }], index) => ({
    // A test's name is limited in length.
    name: `${action.length > 200 ? `action ${index + 1}` : action} ${TITLES[furthest]}`,
    request: { action, args: exampleOf(args.schema()) },
    expect: furthest,
  }));
  const entries = (list: object[]): string => list.map((entry) => yamlText([entry], 2)).join("\n");
  return {
    "actions.yaml": ACTIONS_HEAD + declarations.join("\n"),
    "rules.yaml": RULES_HEAD + entries(rules),
    "rules.test.yaml": TESTS_HEAD + entries(tests),
  };
}

function warn(text: string): void {
  console.error(`warning: ${printable(text)}`);
}
