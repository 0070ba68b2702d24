export type { Emergency, Exception, Policy } from "../policy/index.js";
export { BundleError, changesBetween, droppedEmergencies, droppedFrom, sizeOf } from "./bundles.js";
export { Catalog, type CatalogOptions, type Policies } from "./catalog.js";
