import type { Action, Policy, Rule } from "./model.js";

/** The action of that name, if the policy puts it to the rules. The clock is read only for one that is not declared. */
export function actionIn(policy: Policy, name: string, clock: () => number): Action | undefined {
  const { actions, undeclaredActions: exception } = policy;
  return actions.get(name) ?? (exception && clock() < exception.until ? exception.named(name) : undefined);
}

export function isEnforced({ enforceFrom }: Rule, now: number): boolean {
  return !(enforceFrom !== undefined && now < enforceFrom);
}
