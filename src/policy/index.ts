export * from "./check-model.js";
export { type BundleContent, FLOOR_PREFIX, isFloor } from "./content.js";
export { type Diagnostic, formatDiagnostic, isError } from "./diagnostic.js";
export { actionIn } from "./exceptions.js";
export { PolicyDocument } from "./format.js";
export { checkBrokenFloor, checkFloor, type Loaded, loadPolicy, readBundleContent } from "./load.js";
export type * from "./model.js";
export { readDocuments } from "./source/parse-file.js";
export type { Located, Site } from "./source/site.js";
