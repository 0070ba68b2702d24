import {
  type BundleContent,
  checkBrokenFloor,
  type Diagnostic,
  FLOOR_PREFIX,
  isError,
  isFloor,
  loadPolicy,
  type Policy,
  readBundleContent,
  readDocuments,
} from "../../policy/index.js";
import { startOf } from "../../policy/source/parse-file.js";
import type { PolicyFile } from "../../protocol/version.js";
import { TestDocument } from "./format.js";
import type { PolicyTest } from "./model.js";
import { type NamedContent, Names } from "./names.js";
import { readTests } from "./read-tests.js";

export interface SuiteSources {
  readonly files: readonly PolicyFile[];
  readonly tests: readonly PolicyFile[];
  readonly floor: readonly PolicyFile[] | undefined;
}

export interface Suite {
  readonly policy: Policy;
  readonly tests: readonly PolicyTest[];
  /** The rules and limits of the folder under test. */
  readonly rules: readonly { readonly id: string; readonly conditional: boolean }[];
}

const STAND_IN = "(stand-in bundle).json";

/** A policy and its tests. There is a suite only if no diagnostic is an error. */
export async function loadSuite(
  sources: SuiteSources,
): Promise<{ suite?: Suite; diagnostics: Diagnostic[] }> {
  const read = sources.tests.map((file) => ({ path: file.path, ...readDocuments(file, TestDocument) }));
  for (const { path, documents, report } of read) {
    if (documents.length === 0 && report.errors === 0)
      startOf(path, report).error("the file holds no test", "add `tests`, or remove the file");
  }
  const content = await readBundleContent(sources.files);
  const asFloor = sources.floor === undefined && content !== undefined && isFloor(content);
  const documents = read.flatMap((file) => file.documents.map(({ value }) => value));
  const bundle = asFloor ? [standInFor(documents)] : sources.files;
  const floor = asFloor ? sources.files : sources.floor;

  const loaded = await loadPolicy({ bundle, floor });
  const { policy } = loaded;
  const ofBrokenFloor = floor || content ? undefined : await checkBrokenFloor(bundle, loaded.diagnostics);
  const layers = policy && [...(await named("", bundle)), ...(await named(FLOOR_PREFIX, floor))];
  const names = layers && new Names(layers);
  const tests = names ? read.flatMap((file) => readTests(file.path, file.documents, names)) : [];
  const diagnostics = [
    ...(ofBrokenFloor ?? loaded.diagnostics).filter(
      (diagnostic) => diagnostic.file !== STAND_IN || isError(diagnostic),
    ),
    ...read.flatMap(({ report }) => report.diagnostics()),
  ];
  if (!policy || !content || diagnostics.some(isError)) return { diagnostics };
  return { suite: { policy, tests, rules: rulesOf(content, asFloor ? FLOOR_PREFIX : "") }, diagnostics };
}

async function named(prefix: NamedContent["prefix"], files?: readonly PolicyFile[]): Promise<NamedContent[]> {
  const content = files && (await readBundleContent(files));
  return content ? [{ prefix, content }] : [];
}

function rulesOf({ rules, limits }: BundleContent, prefix: string): Suite["rules"] {
  // `when: true` can no more be false than no `when` at all.
  return [...rules, ...limits].map(({ id, when = true }) => ({
    id: prefix + id,
    conditional: when !== true,
  }));
}

/** A bundle that declares and allows every action that a floor's tests name, with any arguments. */
function standInFor(documents: readonly TestDocument[]): PolicyFile {
  const parts = documents.flatMap(({ defaults = {}, tests = [] }) => [defaults, ...tests]);
  const steps = documents.flatMap(({ tests = [] }) => tests.flatMap((test) => test.steps ?? []));
  const names = [
    "stand-in",
    ...[...parts, ...steps].flatMap(({ request }) => request?.action ?? []),
    ...parts.flatMap(({ given }) => Object.keys(given?.session?.counts ?? {})),
  ];
  const action = { args: { type: "object", additionalProperties: true } };
  const document = {
    failshut: 1,
    actions: Object.fromEntries(names.map((name) => [name, action])),
    rules: [{ id: "stand-in", effect: "allow", actions: ["*"] }],
  };
  return { path: STAND_IN, text: JSON.stringify(document, undefined, 1) };
}
