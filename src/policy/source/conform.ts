import type { Static, TSchema } from "@sinclair/typebox";
import { isJsonObject, type Json, type JsonObject } from "../../protocol/json.js";
import { quoted } from "../../protocol/printable.js";
import { didYouMean, nearest, series } from "../wording.js";
import type { Located, Site } from "./site.js";

/** A `T` in which every part that was missing or at fault is undefined, so that the rest can still be checked. */
export type Draft<T> = JsonObject extends T
  ? T extends JsonObject | Json[]
    ? string extends keyof T
      ? T
      : DraftParts<T>
    : T
  : DraftParts<T>;
type DraftParts<T> = T extends (infer Item)[]
  ? (Draft<Item> | undefined)[]
  : T extends object
    ? { [Key in keyof T]?: Draft<T[Key]> | undefined }
    : T;

interface Part extends Located<Json> {
  /** What messages call it. */
  readonly label: () => string;
  readonly parent: SchemaNode | undefined;
}

/** Reports every way in which a document departs from its schema. If it reports none, the draft is whole. */
export function conform<T extends TSchema>(document: Located<Json>, schema: T): Draft<Static<T>> | undefined {
  const draft = conformPart({ ...document, label: () => "the document", parent: undefined }, schema);
  return draft as Draft<Static<T>> | undefined;
}

function conformPart(part: Part, schema: SchemaNode): unknown {
  const { value, site, label } = part;
  if (site.unreadable) return undefined;
  const fitting = variantsOf(schema).filter((variant) => fitsType(value, variant));
  const [variant] = fitting;
  if (variant === undefined) return reportMismatch(part, schema);
  const unmet = unmetBound(value, variant);
  if (unmet !== undefined) return site.error(`${label()} ${unmet}`);
  if (isJsonObject(value)) return conformMap(part, value, fitting);
  if (!Array.isArray(value) || variant.items === undefined) return value;
  const items: unknown[] = [];
  for (const [index, item] of value.entries()) {
    const itemPart = {
      value: item,
      site: site.at(index),
      label: () => `an item of ${label()}`,
      parent: undefined,
    };
    items.push(conformPart(itemPart, variant.items));
  }
  return items;
}

function conformMap(part: Part, map: JsonObject, variants: readonly SchemaNode[]): unknown {
  const schema = chooseVariant(map, variants);
  const { properties = {}, required = [], additionalProperties = true, patternProperties = {} } = schema;
  const others = Object.values(patternProperties)[0] ?? additionalProperties;
  if (others === true && Object.keys(properties).length === 0) return map;

  const draft = new Map<string, unknown>();
  for (const [key, value] of Object.entries(map)) {
    const site = part.site.at(key);
    const member = Object.hasOwn(properties, key) ? properties[key] : others;
    if (member === true) {
      draft.set(key, value);
    } else if (member) {
      draft.set(key, conformPart({ value, site, label: () => quoted(key), parent: schema }, member));
    } else {
      const meant = reportUnknownKey(key, site.key, { schema, variants, parent: part.parent });
      if (meant !== undefined && !Object.hasOwn(map, meant)) draft.set(meant, undefined);
    }
  }
  for (const key of required.filter((name) => !draft.has(name))) {
    const help = `add it, with ${expectation(properties[key] ?? {})} as its value`;
    part.site.key.error(`${schema.title ?? part.label()} needs ${quoted(key)}`, help);
  }
  return Object.fromEntries(draft);
}

/** The key, such as `effect`, whose constant value tells the variants of a union apart. */
function discriminator([first]: readonly SchemaNode[]): string {
  return Object.entries(first?.properties ?? {}).find(([, member]) => member.const !== undefined)?.[0] ?? "";
}

/** When the map names no variant, it is checked against what any of them permits. */
function chooseVariant(map: JsonObject, variants: readonly SchemaNode[]): SchemaNode {
  const [first = {}] = variants;
  if (variants.length === 1) return first;
  const key = discriminator(variants);
  const chosen = variants.find(({ properties }) => properties?.[key]?.const === map[key]);
  if (chosen !== undefined) return chosen;
  const members = variants.flatMap(({ properties = {} }) => Object.entries(properties));
  const constants = members.filter(([name]) => name === key).map(([, member]) => member);
  return {
    ...first,
    properties: { ...Object.fromEntries(members), [key]: { anyOf: constants } },
    required: (first.required ?? []).filter((name) =>
      variants.every(({ required }) => required?.includes(name)),
    ),
  };
}

interface Surroundings {
  readonly schema: SchemaNode;
  readonly variants: readonly SchemaNode[];
  readonly parent: SchemaNode | undefined;
}

/** Returns the key that was probably meant. */
function reportUnknownKey(
  key: string,
  site: Site,
  { schema, variants, parent }: Surroundings,
): string | undefined {
  const has = (other: SchemaNode | undefined): boolean => Object.hasOwn(other?.properties ?? {}, key);
  const owners = variants.filter(has);
  if (owners.length > 0) {
    const tag = discriminator(variants);
    const tags = owners.map(({ properties }) => `\`${tag}: ${expectation(properties?.[tag] ?? {}).slice(1)}`);
    site.error(`${quoted(key)} only goes with ${series(tags, "or")}`);
    return undefined;
  }
  const known = Object.keys(schema.properties ?? {});
  const holder = known.find((name) => has(schema.properties?.[name]));
  const meant = holder === undefined && !has(parent) ? nearest(key, known) : undefined;
  let help = `the keys here are ${series(known.map(quoted), "and")}`;
  if (meant !== undefined) help = `did you mean ${quoted(meant)}?`;
  else if (holder !== undefined) help = `it belongs under ${quoted(holder)}`;
  else if (has(parent)) help = "it belongs one level further out";
  site.error(`unknown key ${quoted(key)}${schema.title === undefined ? "" : ` in ${schema.title}`}`, help);
  return meant;
}

function reportMismatch({ value, site, label }: Part, schema: SchemaNode): void {
  const variants = variantsOf(schema);
  const takes = (type: string): boolean =>
    variants.some((each) => each.type === type && each.const === undefined);
  if (value === null) {
    const orEmpty = takes("object") ? ", or `{}`" : "";
    site.error(`${label()} has no value`, `give it ${expectation(schema)}${orEmpty}`);
    return;
  }
  const isScalar = typeof value !== "object";
  const isQuotedNumber = /^["'][\d.]+["']$/.test(site.written);
  const found =
    isQuotedNumber || (isScalar && typeof value !== "string") ? quoted(site.written) : shown(value);
  let help: string | undefined;
  if (takes("string") && !variants.some(({ pattern }) => pattern) && !site.written.includes("\n")) {
    help = "put it in quotes to have it read as text";
  } else if (takes("array")) {
    help = isScalar ? `write ${quoted(`[${site.written}]`)}` : "start each item with `- `";
  } else if (typeof value === "string") {
    const words = variants.map((each) => each.const).filter((word) => typeof word === "string");
    help = isQuotedNumber ? "leave out the quotes" : didYouMean(value, words);
  }
  site.error(`${label()} must be ${expectation(schema)}, not ${found}`, help);
}

/** The JSON Schema keywords that documents are checked against. */
export interface SchemaNode {
  /** A noun phrase for messages, such as "a rule". */
  readonly title?: string;
  readonly type?: string;
  readonly const?: Json;
  readonly anyOf?: readonly SchemaNode[];
  readonly properties?: Readonly<Record<string, SchemaNode>>;
  readonly required?: readonly string[];
  readonly additionalProperties?: boolean | SchemaNode;
  /** As `Type.Record` writes it: one entry, which applies to every key. */
  readonly patternProperties?: Readonly<Record<string, SchemaNode>>;
  readonly items?: SchemaNode;
  readonly minItems?: number;
  readonly maxItems?: number;
  readonly minLength?: number;
  readonly maxLength?: number;
  readonly pattern?: string;
  readonly minimum?: number;
  readonly maximum?: number;
}

const TYPE_NOUNS: Readonly<Record<string, string>> = {
  object: "a map",
  array: "a list",
  string: "text",
  number: "a number",
  integer: "a whole number",
  boolean: "`true` or `false`",
  null: "empty",
};

/** The alternatives of a union, or else the schema itself. */
export function variantsOf(schema: SchemaNode): readonly SchemaNode[] {
  const { anyOf = [schema] } = schema;
  return anyOf.some((variant) => variant.anyOf) ? anyOf.flatMap(variantsOf) : anyOf;
}

/** Whether a value is of the schema's type, whatever else may be wrong with it. */
function fitsType(value: Json, schema: SchemaNode): boolean {
  if (schema.const !== undefined) return value === schema.const;
  if (schema.type === "integer") return Number.isInteger(value);
  return schema.type === undefined || schema.type === typeOf(value);
}

/** What the schema asks for, in words. */
function expectation(schema: SchemaNode): string {
  if (schema.title !== undefined) return schema.title;
  if (schema.const !== undefined) return shown(schema.const);
  if (schema.anyOf !== undefined) return series([...new Set(schema.anyOf.map(expectation))], "or");
  return TYPE_NOUNS[schema.type ?? ""] ?? "a value";
}

/** A value for a message: a scalar itself, or else its type. */
function shown(value: Json): string {
  if (Array.isArray(value)) return "a list";
  return isJsonObject(value) ? "a map" : quoted(String(value));
}

/** What a value of the right type must be, or have, and does not. */
function unmetBound(value: Json, schema: SchemaNode): string | undefined {
  if (typeof value === "number") {
    if (value < (schema.minimum ?? -Infinity)) return `must be at least ${schema.minimum}`;
    if (value > (schema.maximum ?? Infinity)) return `must be at most ${schema.maximum}`;
  } else if (typeof value === "string") {
    if (schema.minLength !== undefined && value.trim() === "") return "is empty";
    if (value.length > (schema.maxLength ?? Infinity)) return `is longer than ${schema.maxLength} characters`;
    if (schema.pattern !== undefined && !new RegExp(schema.pattern).test(value)) {
      return `must be ${expectation(schema)}, not ${shown(value)}`;
    }
  } else if (Array.isArray(value)) {
    if (value.length < (schema.minItems ?? 0)) return "is an empty list";
    if (value.length > (schema.maxItems ?? Infinity)) return `has more than ${schema.maxItems} items`;
  }
  return undefined;
}

function typeOf(value: Json): string {
  if (value === null) return "null";
  return Array.isArray(value) ? "array" : typeof value;
}
