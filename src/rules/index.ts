export { evaluate, evaluateFloor } from "./evaluate.js";
export {
  type Evaluation,
  type Plan,
  planOf,
  type Proposal,
  type RunPlan,
  scoresOf,
  type SessionChange,
} from "./plan.js";
export { ruleValues } from "./rule-values.js";
export { type Facts, MISSING, phaseOf, type SessionFacts, type ValidRequest } from "./scope.js";
export { type Charge, type NoVerdict, outcomeOf, type Verdict } from "./verdict.js";
