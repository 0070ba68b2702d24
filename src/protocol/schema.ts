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

/** What every page of a list says besides its items. */
export const PageFields = {
  total: Type.Integer({ description: "How many match, on all pages together." }),
  partial: Type.Optional(
    Type.Literal(true, {
      description:
        "The search or the count was cut short, so there may be more than `total`. `next` goes on.",
    }),
  ),
  next: Type.Optional(Type.String({ description: "Pass it as `after` for the next page." })),
};

/** What every list can be narrowed by. */
export const SearchFields = {
  action: Type.Optional(Name),
  subject: Type.Optional(Type.String({ ...Name, description: "The subject's whole id." })),
  q: Type.Optional(Type.String({ ...Name, description: "Text anywhere in what is shown, in any case." })),
};
