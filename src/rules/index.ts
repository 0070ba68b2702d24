export { evaluate, evaluateFloor } from "./evaluate.js";
export { type Form, type Plan, planOf, type RunPlan, scoresOf, type SessionChange } from "./plan.js";
export type { Proposal, Terms } from "./proposal.js";
export { type CheckFact, type Facts, phaseOf, type Question, type SessionFacts } from "./question.js";
export { MISSING } from "./scope.js";
export type { Charge, Denial, Doubt, Permit, Undecided, Verdict } from "./verdict.js";
