import type { Static, TSchema } from "@sinclair/typebox";
import type { PolicyFile } from "../../protocol/version.js";
import { conform } from "./conform.js";
import { parseFile } from "./parse-file.js";
import { Report } from "./report.js";
import type { Located } from "./site.js";

export interface Documents<T> {
  /** Empty if the file has any error. */
  readonly documents: Located<T>[];
  /** Also receives what is later reported at the documents' sites. */
  readonly report: Report;
}

/**
 * Reads a YAML or JSON file as policies are read, and checks its documents against a schema.
 * A union of objects is told apart by its first constant property; a `title` is a noun phrase for messages.
 */
export function readDocuments<T extends TSchema>(file: PolicyFile, schema: T): Documents<Static<T>> {
  const report = new Report();
  const { documents = [] } = parseFile(file, report) ?? {};
  for (const document of documents) conform(document, schema);
  return { documents: report.errors === 0 ? documents : [], report };
}
