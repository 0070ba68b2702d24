import type { Static, TSchema } from "@sinclair/typebox";
import { TypeCompiler, type ValueError, ValueErrorType } from "@sinclair/typebox/compiler";
import { quoted } from "./printable.js";
import { Refusal } from "./refusal.js";

/** A function that returns its input if it fits the schema, and otherwise throws a `Refusal` naming the field. */
export function conformTo<Schema extends TSchema>(schema: Schema): (value: unknown) => Static<Schema> {
  const compiled = TypeCompiler.Compile(schema);
  return (value) => {
    if (compiled.Check(value)) return value;
    const error = compiled.Errors(value).First();
    throw new Refusal("invalid", error ? describe(error) : "The request is not valid.");
  };
}

function describe(error: ValueError): string {
  const field =
    error.path === "" ? "The request" : `The field ${quoted(error.path.slice(1).replaceAll("/", "."))}`;
  return `${field} ${faultOf(error)}.`;
}

function faultOf({ type, schema, message }: ValueError): string {
  switch (type) {
    case ValueErrorType.ObjectRequiredProperty:
      return "is required";
    case ValueErrorType.ObjectAdditionalProperties:
      return "is not known";
    case ValueErrorType.Object:
      return "must be a JSON object";
    case ValueErrorType.Array:
      return "must be a list";
    case ValueErrorType.String:
      return "must be a string";
    case ValueErrorType.StringMinLength:
      return schema.minLength === 1
        ? "must not be empty"
        : `must have at least ${schema.minLength} characters`;
    case ValueErrorType.StringMaxLength:
      return `must have at most ${schema.maxLength} characters`;
    case ValueErrorType.ArrayMaxItems:
      return `must have at most ${schema.maxItems} items`;
    case ValueErrorType.Union:
      return `must be one of: ${(schema.anyOf as TSchema[]).map((choice) => String(choice.const ?? choice.type)).join(", ")}`;
    default:
      return `is not valid: ${message.toLowerCase()}`;
  }
}
