import type { Static, TSchema } from "@sinclair/typebox";
import { Composer, isScalar, type YAMLError } from "yaml";
import type { Json } from "../../protocol/json.js";
import { printable, quoted } from "../../protocol/printable.js";
import type { PolicyFile } from "../../protocol/version.js";
import { MAX_FILE_SIZE } from "../bounds.js";
import { Report } from "../diagnostic.js";
import { conform } from "./conform.js";
import { type Dialect, type Located, Site, SourceFile } from "./site.js";
import { type Fault, QUOTE_THE_VALUE, readTokens } from "./tokens.js";
import { ValueReader } from "./values.js";

export interface ParsedFile {
  /** Empty documents are left out. */
  readonly documents: Located<Json>[];
  /** With aliases expanded. */
  readonly size: number;
}

/** The documents of a YAML or JSON file as plain JSON; undefined, and reported, if it cannot be read at all. */
export function parseFile(source: PolicyFile, report: Report, dialect?: Dialect): ParsedFile | undefined {
  if (source.text.length > MAX_FILE_SIZE) {
    const message = `the file is longer than ${MAX_FILE_SIZE} characters`;
    startOf(source.path, report).error(message, "split it into several files");
    return undefined;
  }
  const file = new SourceFile(source, report, dialect);
  if (dialect !== "text" && !isText(file)) return undefined;

  const { tokens, faults } = readTokens(file);
  // Duplicate keys are found later: the library's search for them is quadratic.
  const composer = new Composer({ uniqueKeys: false, schema: dialect === "text" ? "failsafe" : "core" });
  const composed = [...composer.compose(tokens ?? [], true, 0)];
  const syntaxFaults = composed.flatMap(({ errors }) => errors.map((error) => syntaxFault(file, error)));
  reportOneALine(file, faults.concat(syntaxFaults));
  if (tokens === undefined || syntaxFaults.length > 0 || (file.dialect === "json" && faults.length > 0))
    return undefined;

  const reader = new ValueReader(file);
  const documents: Located<Json>[] = [];
  for (const { contents } of composed) {
    if (contents === null || (isScalar(contents) && contents.range[0] === contents.range[1])) continue;
    const { value, place } = reader.document(contents);
    documents.push({ value, site: new Site(file, place) });
  }
  return { documents, size: reader.size };
}

/** A site for what concerns a file, or a folder, as a whole. */
export function startOf(path: string, report: Report): Site {
  return new Site(new SourceFile({ path, text: "" }, report), { start: 0, end: 0 });
}

function isText(file: SourceFile): boolean {
  const control = /[^\t\n -\uffff]/.exec(file.text);
  if (control === null) return true;
  file.error(
    { start: control.index, end: control.index + 1 },
    `the file holds the control character ${quoted(control[0])}`,
    control[0] === "\0" ? "it may be UTF-16; save it as UTF-8" : "remove it",
  );
  return false;
}

/** One slip sets off several complaints, of which the first names the cause. */
function reportOneALine(file: SourceFile, faults: readonly Fault[]): void {
  const lines = new Set<number>();
  for (const fault of faults) {
    const { line } = file.position(fault.start);
    if (!lines.has(line)) file.error(fault, fault.message, fault.help);
    lines.add(line);
  }
}

function syntaxFault(file: SourceFile, { code, message, pos: [start, end] }: YAMLError): Fault {
  if (code === "TAB_AS_INDENT") {
    return { start, end, message: "YAML cannot be indented with tabs", help: "use spaces" };
  }
  if (code === "BAD_INDENT") {
    // The library points at the start of the line.
    start += Math.max(0, file.text.slice(start, start + 200).search(/[^ ]/));
  }
  const reason = printable(message.charAt(0).toLowerCase() + message.slice(1, 200));
  if (file.dialect === "json") return { start, end, message: `invalid JSON: ${reason}` };
  const [, closer] = /end with a ([\]}])$/.exec(message) ?? [];
  if (closer !== undefined) {
    const help = `add ${quoted(closer)}, or indent the lines between the brackets`;
    return { start, end, message: "invalid YAML: a bracket is not closed", help };
  }
  const before = file.text.slice(Math.max(0, start - 200), start);
  const isInValue = /: [^\n]*$/.test(before);
  return { start, end, message: `invalid YAML: ${reason}`, help: isInValue ? QUOTE_THE_VALUE : undefined };
}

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
