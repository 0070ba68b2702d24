import type { CelType } from "@bufbuild/cel";
import { FUNCTIONS } from "../functions/index.js";
import { BOOL, DYN, LOWER_CASE, type Shape, STRINGS } from "../shape.js";
import { KINDS } from "../value.js";
import { LIBRARY } from "./library.js";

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
