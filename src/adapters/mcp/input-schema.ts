import { createContext, Script } from "node:vm";
import { Ajv, type Options, type ValidateFunction } from "ajv";
import { Ajv2020 } from "ajv/dist/2020.js";
import { isJsonObject } from "../../protocol/json.js";
import { printable, quoted } from "../../protocol/printable.js";
import { foldCase } from "./listener.js";

const MAX_CHECK_MS = 2000;
const MAX_PROBLEM_LENGTH = 300;

const OPTIONS: Options = {
  strict: false,
  meta: false,
  validateSchema: false,
  logger: false,
  ownProperties: true,
  // Servers differ on what a format means, and most take it for a note.
  validateFormats: false,
  // Patterns written for other languages escape characters that Unicode mode does not let them.
  code: { regExp: Object.assign(lenientPattern, { code: "lenientPattern" }) },
};

const validators = new WeakMap<object, ValidateFunction>();

// A script's timeout is the only thing that stops a backtracking pattern. It is no sandbox, and need not be.
const scope = createContext({});
const timed = new Script("work()");

/** Why the upstream's own schema does not accept these arguments, in words for the model that wrote them. */
export function problemWith(args: object, schema: object): string | undefined {
  try {
    const validate = validators.get(schema) ?? compile(schema);
    validators.set(schema, validate);
    scope.work = () => misspelling(args, schema) ?? (validate(args) ? undefined : firstError(validate));
    return timed.runInContext(scope, { timeout: MAX_CHECK_MS }) as string | undefined;
  } catch (error) {
    return `The tool's schema could not be applied: ${brief((error as Error).message)}`;
  } finally {
    scope.work = undefined;
  }
}

function compile(schema: object): ValidateFunction {
  const isDraft7 = "$schema" in schema && /draft-0\d|2019-09/.test(String(schema.$schema));
  // A new instance each time, because Ajv knows schemas by their `$id`, which two tools may share.
  const ajv = isDraft7 ? new Ajv(OPTIONS) : new Ajv2020(OPTIONS);
  // With `$async`, the answer would be a promise, and so always true.
  return ajv.removeKeyword("id").compile({ ...schema, $async: false });
}

function lenientPattern(source: string, flags: string): RegExp {
  try {
    return new RegExp(source, flags);
  } catch {
    return new RegExp(source);
  }
}

function firstError({ errors }: ValidateFunction): string {
  const { instancePath = "", message = "is not valid", params } = errors?.at(-1) ?? {};
  const extra: unknown = params?.additionalProperty;
  return brief(
    `${quoted(`arguments${instancePath}`)} ${message}${typeof extra === "string" ? `: ${quoted(extra)}` : ""}.`,
  );
}

/** A server that ignores case would take `Force` for the `force` that a rule looked for and did not find. */
function misspelling(value: unknown, schema: unknown): string | undefined {
  if (!isJsonObject(schema)) return undefined;
  const { items, properties } = schema;
  if (Array.isArray(value)) return value.map((item) => misspelling(item, items)).find(Boolean);
  if (!isJsonObject(value) || !isJsonObject(properties)) return undefined;
  const listed = new Map(Object.keys(properties).map((name) => [foldCase(name), name]));
  return Object.entries(value)
    .map(([key, member]) => {
      if (Object.hasOwn(properties, key)) return misspelling(member, properties[key]);
      const meant = listed.get(foldCase(key));
      return meant && `${quoted(key)} must be written ${quoted(meant)}.`;
    })
    .find(Boolean);
}

function brief(text: string): string {
  return printable(text.slice(0, MAX_PROBLEM_LENGTH));
}
