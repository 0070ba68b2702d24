export { evaluate, evaluateFloor } from "./evaluate.js";
export { factsFor, masked, maskedBy, urlsOf } from "./lookups.js";
export { notedRules, notedVerdicts, waivedResultRules } from "./noted.js";
export {
  type Evaluation,
  type Plan,
  planOf,
  runFieldsOf,
  type Proposal,
  type RunPlan,
  scoresOf,
  type SessionChange,
} from "./plan.js";
export { grantsAmong, ruleValues } from "./rule-values.js";
export {
  type Facts,
  type LookedUp,
  MISSING,
  phaseOf,
  type SessionFacts,
  type User,
  type ValidRequest,
} from "./scope.js";
export { type Charge, missingIn, type NoVerdict, outcomeOf, type Verdict } from "./verdict.js";
