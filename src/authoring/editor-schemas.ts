import type { TSchema } from "@sinclair/typebox";
import { PolicyDocument } from "../policy/index.js";
import { type SchemaNode, variantsOf } from "../policy/source/conform.js";
import { TestDocument } from "./tests/format.js";

/** The JSON Schemas that editors complete files from, by file name. They are the loader's own. */
export function editorSchemas(): Record<string, string> {
  return {
    "policy.schema.json": publish(PolicyDocument, "failshut policy"),
    "test.schema.json": publish(TestDocument, "failshut policy tests"),
  };
}

/** Draft 7, because every editor reads it. */
function publish(schema: TSchema, title: string): string {
  const heading = {
    $schema: "http://json-schema.org/draft-07/schema#",
    $comment: "Written by `npm run generate`.",
  };
  return `${JSON.stringify({ ...heading, ...schema, title }, withEnums, 2)}\n`;
}

/** Editors list the choices of an `enum` in their messages, but not those of an `anyOf`. */
function withEnums(_key: string, node: SchemaNode | null): unknown {
  if (node?.anyOf === undefined) return node;
  const words = variantsOf(node).map((variant) => variant.const);
  return words.every((word) => typeof word === "string")
    ? { ...node, anyOf: undefined, type: "string", enum: words }
    : node;
}
