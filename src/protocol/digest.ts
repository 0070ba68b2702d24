import { hash } from "node:crypto";
import { isJsonObject } from "./json.js";

export function sha256(content: string | Uint8Array): string {
  return hash("sha256", content, "hex");
}

/** The RFC 8785 form, in which equal values give equal text. Undefined members are left out. */
export function canonicalJson(value: unknown): string {
  if (Array.isArray(value)) return `[${value.map(canonicalJson).join(",")}]`;
  if (!isJsonObject(value)) return JSON.stringify(value ?? null);
  const members = Object.keys(value)
    .filter((key) => value[key] !== undefined)
    .sort()
    .map((key) => `${JSON.stringify(key)}:${canonicalJson(value[key])}`);
  return `{${members.join(",")}}`;
}

/** A 160-bit name for a JSON value, safe to use in a key or a URL whatever the value holds. */
export function fingerprint(value: unknown): string {
  return sha256(canonicalJson(value)).slice(0, 40);
}
