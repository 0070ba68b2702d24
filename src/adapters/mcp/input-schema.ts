// A call that its server would refuse anyway should cost no reviewer's time. The policy's schema is the check that
// must hold, so here whatever is in doubt passes. A plain violation is not in doubt, though a lax server may take it:
// it would make `true` of the `"true"` that a rule has compared with `true`, and run what the rule forbids.
import { createContext, Script } from "node:vm";
import type { ValidateFunction } from "ajv";
import { Ajv2020 } from "ajv/dist/2020.js";
import { isJsonObject, type JsonObject } from "../../protocol/json.js";
import { printable, quoted } from "../../protocol/printable.js";
import { foldCase } from "./listener.js";
import { asAnyOf, eachSchema, hasUnicodeClass, standardised, withoutDefaulted } from "./tool-schema.js";

const MAX_CHECK_MS = 2000;
const MAX_PROBLEM_LENGTH = 300;

interface Check {
  /** Left out for a schema that does not compile. */
  readonly validate?: ValidateFunction;
  /** Whether its time can grow faster than the arguments. */
  readonly mayRunAway: boolean;
}

const checks = new WeakMap<object, Check>();

// A script's timeout is the only thing that stops a backtracking pattern. It is no sandbox, and need not be.
const scope = createContext({});
const timed = new Script("work()");

/** Why the upstream's own schema does not accept these arguments, in words for the model that wrote them. */
export function problemWith(args: object, schema: object): string | undefined {
  const check = checks.get(schema) ?? compile(schema as JsonObject);
  checks.set(schema, check);
  const { validate, mayRunAway } = check;
  const work = (): string | undefined =>
    misspelling(args, schema) ??
    (validate === undefined || validate(args) ? undefined : firstError(validate));
  try {
    if (!mayRunAway) return work();
    scope.work = work;
    return timed.runInContext(scope, { timeout: MAX_CHECK_MS }) as string | undefined;
  } catch (error) {
    return `The tool's schema could not be applied: ${brief((error as Error).message)}`;
  } finally {
    scope.work = undefined;
  }
}

function compile(original: JsonObject): Check {
  try {
    const schema = standardised(original);
    const text = JSON.stringify(schema);
    eachSchema(schema, (part) => {
      // Under these, a part that accepts more can make the whole accept less.
      for (const keyword of ["not", "if"]) if (mayBeLoosened(part[keyword])) delete part[keyword];
      loosen(part);
    });
    // Zod, which names its draft, writes an expression without its flags.
    const regExp = Object.assign((source: string) => patternOf(source, schema.$schema !== undefined), {
      code: "",
    });
    // A new instance each time, because Ajv knows schemas by their `$id`, which two tools may share.
    const ajv = new Ajv2020({
      strict: false,
      meta: false,
      validateSchema: false,
      logger: false,
      ownProperties: true,
      // Servers differ on what a format means, and most take it for a note.
      validateFormats: false,
      code: { regExp },
    });
    // With `$async`, the answer would be a promise, and so always true.
    const validate = ajv.removeKeyword("id").compile({ ...schema, $async: false });
    return { validate, mayRunAway: /"(?:pattern|\$ref|\$dynamicRef)":/.test(text) };
  } catch {
    return { mayRunAway: false };
  }
}

function mayBeLoosened(part: unknown): boolean {
  return /"(?:pattern|multipleOf|uniqueItems|oneOf|default|\$ref|patternProperties)":/.test(
    JSON.stringify(part) ?? "",
  );
}

function loosen(schema: JsonObject): void {
  const { required, properties, items, additionalItems, multipleOf } = schema;
  // Each library has its own tolerance for a fraction, and pydantic makes a set of any list.
  if (!Number.isInteger(multipleOf)) delete schema.multipleOf;
  delete schema.uniqueItems;
  // A pattern that matches in doubt would put other members under its schema.
  if (schema.patternProperties !== undefined)
    Object.assign(schema, { patternProperties: {}, additionalProperties: true });
  asAnyOf(schema);
  if (Array.isArray(items)) Object.assign(schema, { prefixItems: items, items: additionalItems ?? true });
  if (Array.isArray(required) && isJsonObject(properties))
    schema.required = withoutDefaulted(required, properties);
}

/** Syntax that JavaScript would take, and read otherwise than Python, Rust, Go or Java does. */
const FOREIGN_SYNTAX = /\\[AZzQGhHR]|\\x\{|\[:\^?[a-z]+:\]|\{,\d|&&/;

/** Matches whatever the pattern may match in its server's language. */
function patternOf(
  source: string,
  ignoresCase: boolean,
): { test(text: string): boolean; toString(): string } {
  const readings = (FOREIGN_SYNTAX.test(source) ? [] : /\\p/i.test(source) ? ["u"] : ["u", ""]).flatMap(
    (mode) =>
      (ignoresCase ? [mode, `${mode}i`] : [mode]).flatMap((flags) => {
        try {
          return [new RegExp(source, flags)];
        } catch {
          return [];
        }
      }),
  );
  const isAsciiOnly = hasUnicodeClass(source);
  return {
    test: (text) =>
      readings.length === 0 ||
      (isAsciiOnly && /[^\0-\x7f]/.test(text)) ||
      readings.some((reading) => reading.test(text)),
    // Ajv tells patterns apart by this.
    toString: () => source,
  };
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
