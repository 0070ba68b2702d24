export { failed, type Stop, thrown } from "./answer.js";
export { type AcceptedCall, Admission, type Call, localCall, traceIdOf } from "./call.js";
export { decide, type DecideOptions, refuse, shed } from "./decide.js";
export { explain } from "./explain.js";
export type { Parts } from "./parts.js";
export { Queues } from "./queues.js";
export { Releases } from "./releases.js";
export { Shadow } from "./shadow.js";
export { phaseIn, type PhaseName } from "./validate.js";
