import type { Static, TObject } from "@sinclair/typebox";
import { type TypeCheck, TypeCompiler } from "@sinclair/typebox/compiler";
import { DAY } from "../protocol/duration.js";
import { isJsonObject } from "../protocol/json.js";
import type { Put } from "./store/operations.js";
import type { Quota, StoredRecord } from "./store/store.js";

const FORMAT = 1;

/** Every record expires. This is for those that must outlast all others. */
export const FOR_GOOD_MS = 100 * 365 * DAY;

/** A record is damaged, or was written by a later release. Never quotes the record. */
export class RecordError extends Error {
  override readonly name = "RecordError";
}

/** A record's value, with what it takes to replace it. */
export interface Held<T> {
  readonly value: T;
  readonly stored: StoredRecord;
}

/** What must still hold at a commit, for a fact that was read from the store to be true. */
export interface Conditions {
  /** Each key still holds this record, or still none. */
  readonly records: ReadonlyMap<string, StoredRecord | undefined>;
  /** The store has lost nothing since. */
  readonly stamp: string;
  /** The store's clock has not reached this. */
  readonly before?: number | undefined;
}

export interface Placement {
  readonly previous: Held<unknown> | undefined;
  readonly keepMs: number;
  readonly lists?: readonly string[];
  readonly quota?: Quota;
}

/** Gives the value of a record that is stored as an array, without its fields' names. */
type Unpack = (id: string, packed: readonly unknown[]) => object | undefined;

/** One kind of stored record: its keys, its versioned format, and how many there may be. */
export class RecordKind<Schema extends TObject> {
  readonly quota: Quota;
  private readonly name: string;
  private readonly schema: TypeCheck<Schema>;
  private readonly unpack: Unpack | undefined;

  constructor(name: string, schema: Schema, cap: number, unpack?: Unpack) {
    this.unpack = unpack;
    this.name = name;
    this.schema = TypeCompiler.Compile(schema);
    this.quota = { list: `${name}:all`, max: cap };
  }

  key(id: string): string {
    return `${this.name}:${id}`;
  }

  open(stored: StoredRecord): Held<Static<Schema>>;
  open(stored: StoredRecord | undefined): Held<Static<Schema>> | undefined;
  open(stored: StoredRecord | undefined): Held<Static<Schema>> | undefined {
    if (stored === undefined) return undefined;
    const parsed = parse(stored.body);
    const value =
      this.unpack && Array.isArray(parsed)
        ? { format: FORMAT, ...this.unpack(stored.key.slice(this.key("").length), parsed) }
        : parsed;
    if (!isJsonObject(value) || value.format !== FORMAT || !this.schema.Check(value)) {
      throw new RecordError(`A stored ${this.name} is damaged or in a later format.`);
    }
    return { value, stored };
  }

  put(
    id: string,
    value: Static<Schema>,
    { previous, keepMs, lists = [], quota = this.quota }: Placement,
  ): Put {
    const body = JSON.stringify(Object.assign({ format: FORMAT }, value));
    return {
      op: "put",
      key: this.key(id),
      previous: previous?.stored,
      body,
      keepMs,
      lists,
      quota,
    };
  }
}

function parse(body: string): unknown {
  try {
    return JSON.parse(body);
  } catch {
    return undefined;
  }
}
