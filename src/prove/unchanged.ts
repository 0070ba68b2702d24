// Most edits touch few actions, and the others need no solver.
import { fingerprint } from "../protocol/digest.js";
import type { Provable } from "./encode/action.js";

/** A test of whether two policies say just the same about a declared action. */
export function unchangedBetween(next: Provable, old: Provable): (action: string) => boolean {
  const [after, before] = [wordsOf(next), wordsOf(old)];
  return (action) => next.policy.actions.has(action) && after(action) === before(action);
}

/** A hash of the action, its rules and limits, and all else in the policy but other actions and their rules. */
function wordsOf({ policy, content: { bundle, floor } }: Provable): (action: string) => string {
  const shared = fingerprint([floor, { ...bundle, actions: undefined, rules: undefined, limits: undefined }]);
  const written = new Map(
    [...(bundle?.rules ?? []), ...(bundle?.limits ?? [])].map((rule) => [rule.id, rule]),
  );
  return (name) => {
    const action = policy.actions.get(name);
    const phases = [action?.request, action?.result].map((phase) => [
      phase?.session,
      phase?.layers
        .flatMap(({ allow, deny, approval, redact, limits }) => [
          ...allow,
          ...deny,
          ...approval,
          ...redact,
          ...limits,
        ])
        .map(({ id }) => written.get(id) ?? id),
    ]);
    return fingerprint([shared, action && bundle?.actions[name], phases]);
  };
}
