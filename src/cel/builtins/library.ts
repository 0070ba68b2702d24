import {
  celEnv,
  type CelEnv,
  type CelInput,
  celList,
  celMap,
  type CelType,
  celUint,
  type CelUint,
  type CelValue,
  isCelError,
  isCelUint,
  objectType,
} from "@bufbuild/cel";
import { strings } from "@bufbuild/cel/ext";
import { create } from "@bufbuild/protobuf";
import { reflect } from "@bufbuild/protobuf/reflect";
import { DurationSchema, TimestampSchema } from "@bufbuild/protobuf/wkt";
import type { Budget } from "../budget.js";
import { FUNCTIONS } from "../functions/index.js";
import { BOOL, DYN, LOWER_CASE, type Shape, STRINGS } from "../shape.js";
import { BAD_ARGUMENT, type Unknown, WRONG_TYPES } from "../unknown.js";
import {
  Bytes,
  isList,
  isMap,
  isUnknown,
  KINDS,
  type List,
  type Outcome,
  TYPE_NAMES,
  Uint,
  type Value,
} from "../value.js";
import { forEachEntry } from "./collections.js";
import { SECOND, unitsSince1970 } from "./time.js";

/** The library's functions and operators, with its string extensions. */
const LIBRARY: CelEnv["funcs"] = celEnv({ funcs: strings }).funcs;

const STEPS_PER_VALUE = 40;
const STEPS_PER_ERROR = 500;
const STEPS_PER_FORMAT_CLAUSE = 3000;
/** The functions that build their result a character at a time. */
const SLOW = new Set(["format", "strings.quote"]);

/** Calls the library for whatever has no fast path. Its messages may quote data, so they are dropped. */
export function callLibrary(budget: Budget, name: string, method: boolean, values: List): Outcome {
  const [first] = values;
  if (name === "format" && typeof first === "string") {
    budget.spend(first.length);
    budget.spend((first.split("%").length - 1) * STEPS_PER_FORMAT_CLAUSE);
  } else if (values.some((value) => isList(value) || isMap(value))) {
    return WRONG_TYPES;
  }
  const crossing = new Crossing(budget, SLOW.has(name) ? 6 : 0.5);
  const args = values.map((value) => crossing.convert(value));
  if (crossing.unknown !== undefined) return crossing.unknown;

  const result = LIBRARY.find(name)?.call(0, method ? args.shift() : undefined, args);
  if (result === undefined) return WRONG_TYPES;
  if (isCelError(result)) {
    budget.spend(STEPS_PER_ERROR);
    return BAD_ARGUMENT;
  }
  if (typeof result !== "object") return result;
  if (isCelUint(result)) return new Uint(result.value);
  return result instanceof Uint8Array ? new Bytes(result) : WRONG_TYPES;
}

/** Converts values to the library's form, paying for what it will do with them. */
class Crossing {
  unknown: Unknown | undefined;

  constructor(
    private readonly budget: Budget,
    private readonly stepsPerCharacter: number,
  ) {}

  convert(value: Value): CelValue {
    const length = typeof value === "string" ? value.length : value instanceof Bytes ? value.value.length : 0;
    this.budget.spend(STEPS_PER_VALUE + Math.ceil(length * this.stepsPerCharacter));
    if (typeof value !== "object" || value === null) return value;
    if (isList(value)) return celList(value.map((item) => this.convert(item)));
    if (isMap(value)) {
      const entries = new Map<string | bigint | boolean | CelUint, CelInput>();
      const gap = forEachEntry(this.budget, value, (key, member) => {
        entries.set(this.convert(key) as string | bigint | boolean | CelUint, this.convert(member));
      });
      if (isUnknown(gap)) this.unknown = gap.merge(this.unknown);
      return celMap(entries);
    }
    switch (value.kind) {
      case "uint":
        return celUint(value.value);
      case "bytes":
        return value.value;
      case "type":
        return objectType(TYPE_NAMES[value.value]);
      case "timestamp": {
        this.budget.spend(STEPS_PER_VALUE * 8);
        const seconds = unitsSince1970(value, SECOND);
        const nanos = Number(value.value - seconds * SECOND);
        return reflect(TimestampSchema, create(TimestampSchema, { seconds, nanos }));
      }
      case "duration": {
        this.budget.spend(STEPS_PER_VALUE * 2);
        const [seconds, nanos] = [value.value / SECOND, Number(value.value % SECOND)];
        return reflect(DurationSchema, create(DurationSchema, { seconds, nanos }));
      }
    }
  }
}

/** One way to call a function. A method's receiver is its first parameter. */
export interface Signature {
  readonly method: boolean;
  readonly parameters: readonly Shape["kind"][];
  readonly result: Shape;
}

/** What the library does not say about a result. */
const RESULTS = new Map<string, Shape>([
  ["split", STRINGS],
  ["lowerAscii", LOWER_CASE],
  ["upperAscii", { kind: "string", letterCase: "upper" }],
]);

function shapeOf({ name }: CelType): Shape {
  const kind = KINDS.get(name) ?? "dyn";
  if (kind === "list") return { kind, items: DYN };
  return kind === "map" ? { kind, fields: new Map(), rest: DYN } : { kind };
}

function collect(): Map<string, Signature[]> {
  const all = new Map<string, Signature[]>();
  const add = (name: string, method: boolean, parameters: Shape["kind"][], result: Shape): void => {
    all.set(name, [...(all.get(name) ?? []), { method, parameters, result }]);
  };
  for (const { name, target, arguments: types, result } of LIBRARY) {
    const parameters = (target ? [target, ...types] : types).map((type) => shapeOf(type).kind);
    add(name, target !== undefined, parameters, RESULTS.get(name) ?? shapeOf(result));
  }
  for (const [name, { arity, returns }] of FUNCTIONS) {
    for (let count = arity[0]; count <= arity[1]; count++)
      add(name, false, Array<"string">(count).fill("string"), returns);
  }
  add("_[_]", false, ["dyn", "dyn"], DYN);
  add("matches", false, ["string", "string"], BOOL);
  add("stringsIn", false, ["dyn"], STRINGS);
  return all;
}

/** Every function, method and operator, by the name that CEL gives it. */
export const SIGNATURES: ReadonlyMap<string, readonly Signature[]> = collect();

/** The signatures that a call fits in form, whatever the types of its arguments. */
export function signaturesFor(name: string, method: boolean, count: number): readonly Signature[] {
  return (
    SIGNATURES.get(name)?.filter((one) => one.method === method && one.parameters.length === count) ?? []
  );
}
