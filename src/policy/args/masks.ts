import { isJsonObject, type Json } from "../../protocol/json.js";
import { expand, itemNodes, memberNodes, type Nodes, partsOf } from "./applicable.js";
import type { SchemaNode } from "./node.js";

/** What people see in place of a value. In a record, it stands only for text. */
export const MASK = "[hidden]";
/** In a record, what stands for anything else. */
export const VALUE_MASK = "[hidden value]";

export function isMask(value: unknown): boolean {
  return value === MASK || value === VALUE_MASK;
}

export function holdsMask(value: Json | undefined): boolean {
  return typeof value === "object" && value !== null ? Object.values(value).some(holdsMask) : isMask(value);
}

const ON_THE_WHOLE = ["enum", "const", "uniqueItems"];

/** False only if `nodes` make of `value` what they would make of it with nothing masked. */
export function dependsOnMasks(nodes: Nodes, value: Json): boolean {
  if (nodes.length === 0 || !holdsMask(value)) return false;
  const parts = expand(nodes, partsOf);
  if (parts.some((part) => part.not ?? part.conditionals ?? part.contains)) return true;
  const keywords = parts.flatMap(({ assertions }) => Object.keys(assertions || {}));
  if (value === MASK) return keywords.some((keyword) => keyword !== "type");
  if (keywords.some((keyword) => ON_THE_WHOLE.includes(keyword))) return true;
  if (isJsonObject(value))
    return Object.entries(value).some(([name, member]) => dependsOnMasks(memberNodes(parts, name), member));
  if (!Array.isArray(value)) return keywords.length > 0 || parts.some(looksInside);
  const nodesAt = itemNodes(parts);
  return value.some((item, index) => dependsOnMasks(nodesAt(index), item));
}

function looksInside(node: SchemaNode): boolean {
  const { properties, patternProperties, additionalProperties, unevaluatedProperties, propertyNames } = node;
  const ofObjects =
    properties ?? patternProperties ?? additionalProperties ?? unevaluatedProperties ?? propertyNames;
  return (ofObjects ?? node.items ?? node.prefixItems ?? node.unevaluatedItems) !== undefined;
}
