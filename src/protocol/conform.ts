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

function describe({ type, path, schema, message }: ValueError): string {
  const field = path === "" ? "The request" : `The field ${quoted(path.slice(1).replaceAll("/", "."))}`;
  if (type === ValueErrorType.ObjectRequiredProperty) return `${field} is required.`;
  if (type === ValueErrorType.ObjectAdditionalProperties) return `${field} is not known.`;
  if (type === ValueErrorType.Object) return `${field} must be a JSON object.`;
  if (type === ValueErrorType.Union) {
    const choices = (schema.anyOf as TSchema[]).map((choice) => String(choice.const ?? choice.type));
    return `${field} must be one of: ${choices.join(", ")}.`;
  }
  return `${field} is not valid: ${message.toLowerCase()}.`;
}
