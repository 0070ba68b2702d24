import type { JsonObject } from "../../protocol/json.js";
import { shortened } from "./fold.js";

/** So that one long value leaves room for the next. */
const VALUE_LENGTH = 24;

/** Arguments on one line. Whole values come first, because long ones often start alike. */
export function previewOf(args: JsonObject, length: number): string {
  const members = Object.entries(args)
    .slice(0, length)
    .map(([name, value]) => ({ name, json: JSON.stringify(value) }))
    .sort((a, b) => Number(a.json.length > VALUE_LENGTH) - Number(b.json.length > VALUE_LENGTH))
    .map(({ name, json }) => `${name}: ${shortened(json, VALUE_LENGTH)}`);
  return shortened(members.join(", "), length) || "no arguments";
}
