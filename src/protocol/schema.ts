import {
  type TLiteral,
  type TNull,
  type TObject,
  type TOptional,
  type TProperties,
  type TString,
  type TUnion,
  type TUnsafe,
  Type,
} from "@sinclair/typebox";
import type { Json, JsonObject } from "./json.js";

export function Closed<T extends TProperties>(properties: T, description?: string): TObject<T> {
  return Type.Object(properties, { additionalProperties: false, ...(description && { description }) });
}

export function OneOf<const T extends string>(values: readonly T[]): TUnsafe<T> {
  return Type.Unsafe<T>(Type.Union(values.map((value): TLiteral => Type.Literal(value))));
}

/** What the sender of a change last saw. */
export function Expect(what: string): TOptional<TUnion<[TString, TNull]>> {
  const description = `${what}, or null for none. The answer is 409 if that no longer holds.`;
  return Type.Optional(Type.Union([Type.String(), Type.Null()], { description }));
}

export const AnyJson = Type.Unsafe<Json>(Type.Unknown());
export const AnyObject = Type.Unsafe<JsonObject>(Type.Object({}, { additionalProperties: true }));
export const Name = Type.String({ minLength: 1, maxLength: 512 });
export const Timestamp = Type.String({ description: "RFC 3339" });
export const Comment = Type.String({ maxLength: 2000 });
export const Cursor = Type.String({ description: "Pass it as `after` for the next page." });
