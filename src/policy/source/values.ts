import {
  type Alias,
  isAlias,
  isMap,
  isScalar,
  type ParsedNode,
  type Scalar,
  type YAMLMap,
  type YAMLSeq,
} from "yaml";
import { isJsonObject, type Json } from "../../protocol/json.js";
import { quoted } from "../../protocol/printable.js";
import { MAX_FILE_SIZE, MAX_NESTING } from "../bounds.js";
import { didYouMean } from "../wording.js";
import { detached, type Place, type SourceFile, type Span } from "./site.js";
import { QUOTE_THE_VALUE, TOO_DEEP } from "./tokens.js";

export interface Placed {
  readonly value: Json;
  readonly place: Place;
  /** How many levels of collections it holds. */
  readonly height: number;
}

/** Turns the YAML nodes of one file into plain JSON, with the place of every part. */
export class ValueReader {
  /** The file's size with the aliases read so far expanded. */
  size: number;
  readonly #file: SourceFile;
  readonly #anchors = new Map<string, Placed & { readonly size: number }>();

  constructor(file: SourceFile) {
    this.size = file.text.length;
    this.#file = file;
  }

  document(root: ParsedNode): Placed {
    this.#anchors.clear();
    return this.#read(root);
  }

  #read(node: ParsedNode): Placed {
    if (isAlias(node)) return this.#alias(node);
    const sizeBefore = this.size;
    // An alias inside its own anchor must not find an earlier anchor of that name.
    if (node.anchor !== undefined) this.#anchors.delete(node.anchor);
    let read = isScalar(node) ? this.#scalar(node) : isMap(node) ? this.#map(node) : this.#list(node);
    if (read.height > MAX_NESTING) read = this.#refuse(read.place, TOO_DEEP);
    // The tag itself was reported when it was lexed.
    if (node.tag !== undefined) read = unreadable(read.place);
    if (node.anchor !== undefined) {
      const size = read.place.end - read.place.start + this.size - sizeBefore;
      this.#anchors.set(node.anchor, { ...read, size });
    }
    return read;
  }

  #scalar(node: Scalar.Parsed): Placed {
    const place = spanOf(node);
    const fault = misreading(node);
    if (fault !== undefined) return this.#refuse(place, fault.message, fault.help);
    if (
      place.start === place.end &&
      /^[ \t]*#[^\s#]/.test(this.#file.text.slice(place.end, place.end + 80))
    ) {
      this.#file.add(
        "warning",
        place,
        "YAML reads `#` as the start of a comment, so this is empty",
        QUOTE_THE_VALUE,
      );
    }
    const value = node.value as Json;
    return { value: typeof value === "string" ? detached(value) : value, place, height: 0 };
  }

  #alias(node: Alias.Parsed): Placed {
    const span = spanOf(node);
    const target = this.#anchors.get(node.source);
    if (target === undefined) {
      return this.#refuse(
        span,
        `YAML reads ${quoted(`*${node.source}`)} as an alias, but no such anchor ends before it in this document`,
        didYouMean(node.source, this.#anchors.keys()) ?? "put it in quotes if it is text",
      );
    }
    const read = { ...target, place: { ...target.place, ...span } };
    // Whoever reads that dialect goes no deeper than its own few levels, and so expands nothing.
    if (this.#file.dialect === "text") return read;
    if (this.size > MAX_FILE_SIZE) return unreadable(span);
    this.size += target.size;
    if (this.size > MAX_FILE_SIZE) {
      return this.#refuse(span, `aliases expand the file to more than ${MAX_FILE_SIZE} characters`);
    }
    return read;
  }

  #list(node: YAMLSeq.Parsed): Placed {
    const value: Json[] = [];
    const parts = new Map<number, Place>();
    let height = 0;
    for (const item of node.items) {
      const read = this.#read(item);
      parts.set(value.length, read.place);
      value.push(read.value);
      height = Math.max(height, read.height);
    }
    return collection(node, value, parts, height);
  }

  #map(node: YAMLMap.Parsed): Placed {
    const members = new Map<string, Json>();
    const parts = new Map<string | number, Place>();
    let merged: Placed | undefined;
    let height = 0;
    for (const pair of node.items) {
      const key = spanOf(pair.key);
      const name = this.#keyName(pair.key);
      // Published policies pass over an anchor on a key, and must keep their meaning.
      if (this.#file.dialect === "text" && pair.key.anchor) this.#read(pair.key);
      if (pair.value === null) {
        const help = "inside `{...}` a comma ends an unquoted value, and a colon needs a space after it";
        this.#file.error(key, `${quoted(name ?? "")} is read as a key with no value`, help);
        continue;
      }
      const read = this.#read(pair.value);
      height = Math.max(height, read.height);
      if (name === undefined) continue;
      const isMerge = name === "<<" && key.end - key.start === 2 && this.#file.dialect !== "text";
      const first = isMerge ? merged?.place : parts.get(name)?.key;
      if (first !== undefined) {
        const { line } = this.#file.position(first.start);
        this.#file.error(key, `duplicate key ${quoted(name)}`, `it is first given on line ${line}`);
      } else if (isMerge) {
        merged = read;
      } else {
        members.set(name, read.value);
        const { start, end, parts: inner, unreadable } = read.place;
        parts.set(name, { start, end, key, parts: inner, unreadable });
      }
    }
    if (merged !== undefined) this.#merge(merged, members, parts);
    return collection(node, Object.fromEntries(members), parts, height);
  }

  /** A map's own keys win over merged ones, and earlier sources over later ones. */
  #merge({ value, place }: Placed, members: Map<string, Json>, parts: Map<string | number, Place>): void {
    for (const [index, source] of (Array.isArray(value) ? value : [value]).entries()) {
      const from = place.parts?.get(index) ?? place;
      if (from.unreadable) continue;
      if (!isJsonObject(source)) {
        this.#file.error(from, "`<<` merges a map or a list of maps");
        continue;
      }
      for (const [name, member] of Object.entries(source)) {
        if (members.has(name)) continue;
        members.set(name, member);
        parts.set(name, from.parts?.get(name) ?? from);
      }
    }
  }

  #keyName(key: ParsedNode): string | undefined {
    if (isScalar(key) && typeof key.value === "string" && key.value.isWellFormed())
      return detached(key.value);
    const span = spanOf(key);
    const written = this.#file.text.slice(span.start, span.end);
    this.#file.error(span, `the key ${quoted(written)} is not read as text`, "put it in quotes");
    return undefined;
  }

  #refuse(span: Span, message: string, help?: string): Placed {
    this.#file.error(span, message, help);
    return unreadable(span);
  }
}

function collection({ range }: ParsedNode, value: Json, parts: Place["parts"], innerHeight: number): Placed {
  return { value, place: { start: range[0], end: range[1], parts }, height: innerHeight + 1 };
}

function unreadable({ start, end }: Span): Placed {
  return { value: null, place: { start, end, unreadable: true }, height: 0 };
}

function spanOf({ range }: ParsedNode): Span {
  return { start: range[0], end: range[1] };
}

export interface Misreading {
  readonly message: string;
  readonly help: string;
}

/** Why YAML's value for a scalar cannot be trusted to be what its author meant, if it cannot. */
function misreading({ value, source }: Scalar.Parsed): Misreading | undefined {
  if (typeof value === "string" && !value.isWellFormed()) {
    return { message: "the text has a lone surrogate", help: "write the whole character" };
  }
  if (typeof value !== "number") return undefined;
  const help = "put it in quotes if it is text";
  if (!Number.isFinite(value)) return { message: `${quoted(source)} is not a finite number`, help };
  const magnitude = Math.abs(value);
  // The same bound as for requests: from 1e21 up, an exponent marks a number as inexact.
  if (magnitude > Number.MAX_SAFE_INTEGER && (magnitude < 1e21 || !/^-?[\d.]+e/i.test(source))) {
    return { message: `${quoted(source)} is past 2^53 and would lose digits`, help };
  }
  // Postcodes, phone numbers and addresses look like these.
  if (/^(?:\+|-?0[\dxo])/.test(source)) {
    return {
      message: `YAML reads ${quoted(source)} as the number ${value}`,
      help: `${help}, or write ${value}`,
    };
  }
  return undefined;
}
