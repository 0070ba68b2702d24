import type { MapShape, Shape } from "../../cel/shape.js";
import { sha256 } from "../../protocol/digest.js";
import { remember } from "../remember.js";
import type { Coverage } from "./context.js";
import { OPEN_MAP } from "./roots.js";

/** Actions whose arguments look the same to an expression. */
export interface ArgumentCase {
  readonly shape: MapShape;
  readonly actions: readonly string[];
}

/**
 * Sorts covered actions by the part of their arguments that an expression reads, so that a rule over
 * thousands of actions is type-checked only a few times.
 */
export class ArgumentCases {
  readonly #arguments: ReadonlyMap<string, MapShape>;
  readonly #cases = new Map<readonly string[], Map<string, readonly ArgumentCase[]>>();
  readonly #signatures = new Map<Shape, string>();

  constructor(known: ReadonlyMap<string, MapShape>) {
    this.#arguments = known;
  }

  /** `paths` is all that the expression reads. */
  of({ actions, open }: Coverage, paths: readonly (readonly string[])[]): readonly ArgumentCase[] {
    const fields = [...new Set(paths.filter(([root]) => root === "args").map(([, field]) => field))];
    // Any shape will do then, and a real one lets the checker suggest `args.amount` for `amount`.
    if (fields.length === 0) return [{ shape: this.#shapeFor(actions[0] ?? ""), actions }];
    const byFields = remember(this.#cases, actions, () => new Map<string, readonly ArgumentCase[]>());
    const cases = remember(byFields, JSON.stringify(fields), () => this.#sort(actions, fields));
    return open ? [...cases, { shape: OPEN_MAP, actions: [] }] : cases;
  }

  #shapeFor(action: string): MapShape {
    return this.#arguments.get(action) ?? OPEN_MAP;
  }

  /** An undefined field stands for `args` as a whole. */
  #sort(actions: readonly string[], fields: readonly (string | undefined)[]): ArgumentCase[] {
    const cases = new Map<string, { shape: MapShape; actions: string[] }>();
    for (const action of actions) {
      const shape = this.#shapeFor(action);
      const key = fields
        .map((name) => (name === undefined ? this.#signature(shape) : this.#field(shape, name)))
        .join();
      remember(cases, key, () => ({ shape, actions: [] })).actions.push(action);
    }
    return [...cases.values()];
  }

  #field({ fields, rest }: MapShape, name: string): string {
    const field = fields.get(name);
    if (field === undefined) return rest === undefined ? "" : `*${this.#signature(rest)}`;
    return (field.optional ? "?" : "") + this.#signature(field.shape);
  }

  #signature(shape: Shape): string {
    if (shape.kind === "list") return `[${this.#signature(shape.items)}]`;
    if (shape.kind !== "map" && !shape.values) return shape.kind;
    return remember(this.#signatures, shape, () => {
      if (shape.kind !== "map") return sha256(JSON.stringify([shape.kind, ...(shape.values ?? [])]));
      const fields = [...shape.fields.keys()].map((name) => [name, this.#field(shape, name)]);
      return sha256(JSON.stringify([fields, shape.rest && this.#signature(shape.rest)]));
    });
  }
}
