import { unescape } from "node:querystring";
import { isJsonObject, type Json, type JsonObject } from "../../protocol/json.js";
import { isBeforeDraft2019 } from "../../protocol/json-schema.js";
import { printable, quoted } from "../../protocol/printable.js";
import { didYouMean } from "../wording.js";
import { partsOf } from "./applicable.js";
import { compilePattern, FORMATS, type Pattern } from "./formats.js";
import { keywordProblem, PLAIN_ASSERTIONS, surprisesIn } from "./keywords.js";
import { type Conditional, pointerTo, SchemaNode, type SchemaPath, type SchemaProblem } from "./node.js";

const MAX_PATH_LENGTH = 200;

/** A whole schema: its root, and every node at the index that is its id. */
export interface SchemaGraph {
  readonly root: SchemaNode;
  readonly nodes: readonly SchemaNode[];
}

/** Checks every keyword of a schema and links its references. The graph is usable only without problems. */
export function readSchema(schema: Json): {
  graph: SchemaGraph;
  problems: SchemaProblem[];
  warnings: SchemaProblem[];
} {
  const reader = new SchemaReader(isBeforeDraft2019(schema));
  const root = reader.read(schema, [], undefined);
  const problems = [...reader.problems, ...reader.references.link(reader.nodes)];
  return { graph: { root, nodes: reader.nodes }, problems, warnings: reader.warnings };
}

/** Reads the subschema `value`, found at `steps` below the current one. */
type ReadChild = (value: Json, ...steps: SchemaPath) => SchemaNode;

class SchemaReader {
  readonly nodes: SchemaNode[] = [];
  readonly problems: SchemaProblem[] = [];
  readonly warnings: SchemaProblem[] = [];
  readonly references = new References();
  readonly #isOldDraft: boolean;

  constructor(isOldDraft: boolean) {
    this.#isOldDraft = isOldDraft;
  }

  read(schema: Json, path: SchemaPath, parent: SchemaNode | undefined): SchemaNode {
    const node = this.#add(path, schema === false ? false : {});
    const keywords = this.#soundKeywords(schema, path);
    this.references.note(node, keywords, parent);
    if (schema === false) return node;
    this.warnings.push(...surprisesIn(keywords, path, this.#isOldDraft));

    const child: ReadChild = (value, ...steps) => this.read(value, [...path, ...steps], node);
    this.#readAssertions(node, keywords);
    this.#readObject(node, keywords, child);
    this.#readArray(node, keywords, child);
    this.#readCombinators(node, keywords, child);
    for (const keyword of ["$defs", "definitions"]) {
      for (const [name, value] of entries(keywords[keyword])) child(value, keyword, name);
    }
    return node;
  }

  #add(path: SchemaPath, assertions: JsonObject | false): SchemaNode {
    const node = new SchemaNode(this.nodes.length, path, assertions);
    this.nodes.push(node);
    return node;
  }

  /** The keywords that are known and well formed. The others are reported. */
  #soundKeywords(schema: Json, path: SchemaPath): JsonObject {
    const sound: JsonObject = {};
    if (path.length > MAX_PATH_LENGTH) {
      this.problems.push({ path, at: "value", message: "the schema is nested too deeply" });
    } else if (isJsonObject(schema)) {
      for (const [keyword, value] of Object.entries(schema)) {
        const problem = keywordProblem(keyword, value, path);
        if (problem) this.problems.push(problem);
        else sound[keyword] = value;
      }
    } else if (typeof schema !== "boolean") {
      const help = "write a map such as `{type: string}`, or `{}` for any value";
      this.problems.push({ path, at: "value", message: "this is not a schema", help });
    }
    return sound;
  }

  #readAssertions(node: SchemaNode, keywords: JsonObject): void {
    const assertions = Object.fromEntries(entries(keywords).filter(([name]) => PLAIN_ASSERTIONS.has(name)));
    const { type, nullable, format, pattern, required } = keywords;
    if (type !== undefined) {
      const types = [type, nullable === true ? "null" : []].flat() as string[];
      node.types = assertions.type = [...new Set(types)];
    }
    if (typeof format === "string" && Object.hasOwn(FORMATS, format)) assertions.format = format;
    if (typeof pattern === "string") this.#pattern(pattern, [...node.path, "pattern"], "value");
    if (required !== undefined) node.required = required as string[];
    if (keywords.default !== undefined) node.default = keywords.default;
    if (keywords.writeOnly === true) node.writeOnly = true;
    node.assertions = assertions;
  }

  #readObject(node: SchemaNode, keywords: JsonObject, child: ReadChild): void {
    if (keywords.properties !== undefined) {
      node.properties = new Map(
        entries(keywords.properties).map(([name, value]) => [name, child(value, "properties", name)]),
      );
    }
    if (keywords.patternProperties !== undefined) {
      node.patternProperties = entries(keywords.patternProperties).flatMap(([source, value]) => {
        const pattern = this.#pattern(source, [...node.path, "patternProperties", source], "key");
        const matching = child(value, "patternProperties", source);
        return pattern ? [{ pattern, node: matching }] : [];
      });
    }
    for (const keyword of ["additionalProperties", "unevaluatedProperties", "propertyNames"] as const) {
      if (keywords[keyword] !== undefined) node[keyword] = child(keywords[keyword], keyword);
    }
  }

  #readArray(node: SchemaNode, keywords: JsonObject, child: ReadChild): void {
    // Draft 7 writes a tuple as a list under `items`, and what may follow it under `additionalItems`.
    const [prefix, rest] = Array.isArray(keywords.items)
      ? ["items", "additionalItems"]
      : ["prefixItems", "items"];
    const [tuple, others] = [keywords[prefix], keywords[rest]];
    if (prefix === "items" && keywords.prefixItems !== undefined) {
      const message = "`items` must be one schema when there is `prefixItems`";
      this.problems.push({ path: [...node.path, "items"], at: "value", message });
    }
    if (Array.isArray(tuple)) node.prefixItems = tuple.map((item, index) => child(item, prefix, index));
    if (others !== undefined) node.items = child(others, rest);

    const { unevaluatedItems, contains, minContains = 1, maxContains } = keywords;
    if (unevaluatedItems !== undefined) node.unevaluatedItems = child(unevaluatedItems, "unevaluatedItems");
    if (contains !== undefined) {
      const max = maxContains === undefined ? undefined : Number(maxContains);
      node.contains = { node: child(contains, "contains"), min: Number(minContains), max };
    }
  }

  #readCombinators(node: SchemaNode, keywords: JsonObject, child: ReadChild): void {
    for (const keyword of ["allOf", "anyOf", "oneOf"] as const) {
      const parts = keywords[keyword];
      if (Array.isArray(parts)) node[keyword] = parts.map((part, index) => child(part, keyword, index));
    }
    const [not, test, met, unmet] = ["not", "if", "then", "else"].map((keyword) => {
      return keywords[keyword] === undefined ? undefined : child(keywords[keyword], keyword);
    });
    if (not) node.not = not;
    const stray = test ? undefined : (met ?? unmet);
    if (stray) this.problems.push({ path: stray.path, at: "key", message: "this does nothing without `if`" });

    const conditionals: Conditional[] = test ? [{ test, met, unmet }] : [];
    for (const keyword of ["dependencies", "dependentRequired", "dependentSchemas"]) {
      for (const [name, value] of entries(keywords[keyword])) {
        const present = this.#add([...node.path, keyword], { type: "object", required: [name] });
        const names = Array.isArray(value) && keyword !== "dependentSchemas";
        const dependent = child(names ? { required: value } : value, keyword, name);
        conditionals.push({ test: present, met: dependent, unmet: undefined });
      }
    }
    if (conditionals.length > 0) node.conditionals = conditionals;
  }

  #pattern(source: string, path: SchemaPath, at: "key" | "value"): Pattern | undefined {
    try {
      return compilePattern(source);
    } catch (error) {
      const backtracks = /\(\?<?[=!]|\\[1-9k]/.test(source);
      const cause = backtracks
        ? "look-around and back-references are not supported"
        : printable((error as Error).message);
      const help = "patterns run on RE2, in linear time; to forbid a match, use `not: {pattern: ...}`";
      const message = `the pattern ${quoted(source)} cannot be used: ${cause}`;
      this.problems.push({ path, at, message, ...(backtracks && { help }) });
      return undefined;
    }
  }
}

function entries(map: Json | undefined): [string, Json][] {
  return isJsonObject(map) ? Object.entries(map) : [];
}

/** A schema that references can name: the root, or a part with an `$id` of its own. */
interface Resource {
  readonly uri: string;
  /** From `$anchor`, or from draft 7's `$id: "#name"`. */
  readonly anchors: Map<string, SchemaNode>;
  readonly root: SchemaNode;
}

const ROOT_URI = "schema:/";
const MAX_CHAIN_LENGTH = 100;

/** Resolves `$ref` within one schema. Nothing is ever fetched. */
class References {
  readonly #resources = new Map<string, Resource>();
  readonly #owners = new Map<SchemaNode, Resource>();
  readonly #wanted: { node: SchemaNode; ref: string; base: string }[] = [];

  /** Takes note of the names that `node` has and of the one that it refers to. */
  note(node: SchemaNode, { $id, $anchor, $ref }: JsonObject, parent: SchemaNode | undefined): void {
    let owner = parent && this.#owners.get(parent);
    const { uri, fragment } = resolve(typeof $id === "string" ? $id : "", owner?.uri ?? ROOT_URI);
    if (owner?.uri !== uri) {
      owner = { uri, root: node, anchors: new Map() };
      if (!this.#resources.has(uri)) this.#resources.set(uri, owner);
    }
    this.#owners.set(node, owner);
    for (const name of [fragment, $anchor])
      if (name && typeof name === "string") owner.anchors.set(name, node);
    if (typeof $ref === "string") this.#wanted.push({ node, ref: $ref, base: uri });
  }

  /** Sets each node's `ref`. */
  link(nodes: readonly SchemaNode[]): SchemaProblem[] {
    if (this.#wanted.length === 0) return [];
    const byPointer = new Map([...this.#owners.keys()].map((node) => [pointerTo(node.path), node]));
    const problems: SchemaProblem[] = [];
    for (const { node, ref, base } of this.#wanted) {
      const { uri, fragment } = resolve(ref, base);
      const resource = this.#resources.get(uri);
      node.ref =
        resource &&
        (resource.anchors.get(fragment) ?? byPointer.get(pointerTo(resource.root.path) + fragment));
      if (node.ref) continue;
      const [message, help] = resource
        ? [`${quoted(ref)} leads to no schema`, didYouMean(ref, byPointer.keys())]
        : [`${quoted(ref)} is outside this schema, and is never fetched`, "copy it under `$defs`"];
      problems.push({ path: [...node.path, "$ref"], at: "value", message, ...(help && { help }) });
    }
    return [...problems, ...endlessChains(nodes)];
  }
}

function resolve(reference: string, base: string): { uri: string; fragment: string } {
  const [address = "", ...fragment] = reference.split("#");
  const uri = address === "" ? base : (URL.parse(address, base)?.href ?? address);
  return { uri, fragment: unescape(fragment.join("#")) };
}

/** Finds a schema that applies itself to the very same value, which no check would get to the end of. */
function endlessChains(nodes: readonly SchemaNode[]): SchemaProblem[] {
  const lengths = new Map<SchemaNode, number>();
  const chainLength = (node: SchemaNode, depth: number): number => {
    let length = lengths.get(node);
    if (length !== undefined || depth > MAX_CHAIN_LENGTH) return length ?? Infinity;
    lengths.set(node, Infinity);
    const tests = [node.not ?? [], node.conditionals?.map(({ test }) => test) ?? []].flat();
    length =
      1 +
      [...partsOf(node), ...tests].reduce((most, part) => Math.max(most, chainLength(part, depth + 1)), 0);
    lengths.set(node, length);
    return length;
  };
  const culprit = nodes.find((node) => node.ref && chainLength(node, 0) > MAX_CHAIN_LENGTH);
  if (!culprit) return [];
  const message = `this \`$ref\` leads round in a circle, or through more than ${MAX_CHAIN_LENGTH} schemas`;
  const help = "a schema can refer to itself only from inside `properties` or `items`";
  return [{ path: [...culprit.path, "$ref"], at: "value", message, help }];
}
