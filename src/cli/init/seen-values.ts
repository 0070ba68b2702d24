import { isMask, VALUE_MASK } from "../../policy/args/masks.js";
import { remember } from "../../policy/remember.js";
import { isJsonObject, type Json, type JsonObject } from "../../protocol/json.js";

/** An object with more keys than this is taken to be a map, whose keys are data. */
const MOST_KEYS = 50;
const DEEPEST = 4;

/** The types of the values that were seen in one place. It keeps none of the values. */
export class SeenValues {
  readonly #depth: number;
  readonly #types = new Set<string>();
  #count = 0;
  #masked = 0;
  #objects = 0;
  /** Undefined once it is known to be a map. */
  #members: Map<string, SeenValues> | undefined = new Map();
  #items: SeenValues | undefined;

  constructor(depth = 0) {
    this.#depth = depth;
  }

  get count(): number {
    return this.#count;
  }

  add(value: Json): void {
    this.#count++;
    if (isMask(value)) this.#masked++;
    this.#types.add(typeOf(value));
    if (this.#depth >= DEEPEST) return;
    if (Array.isArray(value)) for (const item of value) (this.#items ??= this.#inner()).add(item);
    if (!isJsonObject(value)) return;
    this.#objects++;
    for (const [key, member] of Object.entries(value)) {
      if (this.#members === undefined) return;
      remember(this.#members, key, () => this.#inner()).add(member);
      if (this.#members.size > MOST_KEYS) this.#members = undefined;
    }
  }

  /** A schema that every one of them passes. Whole numbers stay `number`, as the next may have cents. */
  schema(): JsonObject {
    const secrecy: JsonObject = this.#masked === this.#count ? { writeOnly: true } : {};
    if (this.#types.has("any")) return secrecy;
    const types = [...this.#types].sort();
    const members = [...(this.#members ?? [])];
    const required = members.filter(([, seen]) => seen.#count === this.#objects).map(([key]) => key);
    // Arguments that were always empty stay so, but an empty object among them says nothing of the next.
    const isClosed = this.#members !== undefined && (members.length > 0 || this.#depth === 0);
    return {
      type: types.length > 1 ? types : (types[0] as string),
      ...secrecy,
      ...(required.length > 0 && { required }),
      ...(isClosed && { properties: Object.fromEntries(members.map(([key, seen]) => [key, seen.schema()])) }),
      ...(this.#items && { items: this.#items.schema() }),
    };
  }

  #inner(): SeenValues {
    return new SeenValues(this.#depth + 1);
  }
}

function typeOf(value: Json): string {
  if (value === VALUE_MASK) return "any";
  return value === null ? "null" : Array.isArray(value) ? "array" : typeof value;
}
