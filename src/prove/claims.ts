// Loads a folder for proving. Its claims are compiled as rules of a second policy, and so checked just as rules are.
import { TestDocument, type WrittenClaim } from "../authoring/tests/format.js";
import {
  type Diagnostic,
  FLOOR_PREFIX,
  isError,
  isFloor,
  loadPolicy,
  type Located,
  readBundleContent,
  readDocuments,
} from "../policy/index.js";
import { DAY } from "../protocol/duration.js";
import { isJsonObject, type Json } from "../protocol/json.js";
import { quoted } from "../protocol/printable.js";
import type { Outcome } from "../protocol/reasons.js";
import type { PolicyFile } from "../protocol/version.js";
import type { Provable } from "./encode/action.js";

export interface Sources {
  readonly files: readonly PolicyFile[];
  readonly floor?: readonly PolicyFile[] | undefined;
}

export interface Claim {
  readonly id: string;
  readonly actions: readonly string[];
  readonly never: readonly Outcome[];
  /** The id of the rule that holds its condition. */
  readonly rule: string;
}

export interface Claimed {
  readonly provable: Provable;
  readonly claims: readonly Claim[];
  /** The same policy, with a rule for each claim. */
  readonly withClaims: Provable;
  /** The texts in the tests' requests. */
  readonly texts: readonly string[];
}

/** The id of the claim that `--against` adds. */
export const AGAINST = "against";

const STAND_IN = "(stand-in bundle).json";
const CLAIMS = "(claims).json";

/** A floor is proved under a bundle that allows every action, with any arguments, for ever. */
export async function loadProvable(
  { files, floor }: Sources,
  extra: readonly PolicyFile[] = [],
): Promise<{ provable?: Provable; diagnostics: Diagnostic[] }> {
  const own = [...files, ...extra];
  const content = await readBundleContent(own);
  const asFloor = floor === undefined && content !== undefined && isFloor(content);
  const sources = asFloor ? { bundle: [standIn()], floor: own } : { bundle: own, floor };
  const loaded = await loadPolicy(sources);
  const diagnostics = loaded.diagnostics.filter(
    (diagnostic) => diagnostic.file !== STAND_IN || isError(diagnostic),
  );
  if (!loaded.policy) return { diagnostics };

  const { undeclaredActions } = loaded.policy;
  const policy =
    asFloor && undeclaredActions
      ? { ...loaded.policy, undeclaredActions: { ...undeclaredActions, until: Infinity } }
      : loaded.policy;
  const layers = asFloor
    ? { bundle: await readBundleContent(sources.bundle), floor: content }
    : { bundle: content, floor: floor && (await readBundleContent(floor)) };
  return { provable: { policy, content: layers, trees: new Map() }, diagnostics };
}

function standIn(): PolicyFile {
  const document = {
    failshut: 1,
    actions: { "stand-in": { args: { type: "object" } } },
    undeclaredActions: { until: new Date(Date.now() + DAY).toISOString() },
    rules: [{ id: "stand-in", effect: "allow", actions: ["*"] }],
  };
  return { path: STAND_IN, text: JSON.stringify(document) };
}

/** There is a result only if no diagnostic is an error. */
export async function loadClaims(
  sources: Sources & { readonly tests: readonly PolicyFile[] },
): Promise<{ claimed?: Claimed; diagnostics: Diagnostic[] }> {
  const read = sources.tests.map((file) => readDocuments(file, TestDocument));
  const documents = read.flatMap((file) => file.documents);
  const written = documents.flatMap(({ value: { claims = [] }, site }) =>
    claims.map((value, index) => ({ value, site: site.at("claims", index) })),
  );
  lintIds(written);

  const { provable, diagnostics: ofPolicy } = await loadProvable(sources);
  const file = rulesFor(written);
  const second =
    provable && written.length > 0 ? await loadProvable(sources, [file]) : { provable, diagnostics: [] };
  for (const diagnostic of second.diagnostics)
    if (diagnostic.file === CLAIMS) moveToClaim(diagnostic, file, written);
  const diagnostics = [
    ...ofPolicy,
    ...second.diagnostics.filter((diagnostic) => diagnostic.file !== CLAIMS && isError(diagnostic)),
    ...read.flatMap(({ report }) => report.diagnostics()),
  ];
  if (!provable || !second.provable || diagnostics.some(isError)) return { diagnostics };

  const prefix = provable.policy.undeclaredActions?.until === Infinity ? FLOOR_PREFIX : "";
  const claims = written.map(({ value: { id, actions, never } }, index) => ({
    id,
    actions,
    never,
    rule: prefix + ruleId(index),
  }));
  const texts = [...new Set(documents.flatMap(({ value }) => requestTexts(value as Json, false)))];
  return { claimed: { provable, claims, withClaims: second.provable, texts }, diagnostics };
}

function lintIds(claims: readonly Located<WrittenClaim>[]): void {
  const taken = new Map<string, Located<WrittenClaim>>();
  for (const claim of claims) {
    const { id } = claim.value;
    const first = taken.get(id);
    if (first)
      claim.site.at("id").error(`duplicate claim ${quoted(id)}`, `the first is at ${String(first.site)}`);
    else taken.set(id, claim);
    if (id === AGAINST)
      claim.site.at("id").error(`${quoted(id)} is the claim that \`--against\` adds`, "choose another id");
  }
}

function ruleId(index: number): string {
  return `(claim ${index + 1})`;
}

const CONDITION_LINE = '"when":';

/** Two lines for each claim, the second of which holds its condition, so that a diagnostic can be traced back. */
function rulesFor(claims: readonly Located<WrittenClaim>[]): PolicyFile {
  const rules = claims.map(
    ({ value: { actions, when = true } }, index) =>
      `{"id":"${ruleId(index)}","effect":"deny","actions":${JSON.stringify(actions)},\n${CONDITION_LINE}${JSON.stringify(when)}}`,
  );
  return { path: CLAIMS, text: `{"failshut":1,"rules":[${rules.join(",\n")}]}` };
}

function moveToClaim(
  diagnostic: Diagnostic,
  file: PolicyFile,
  claims: readonly Located<WrittenClaim>[],
): void {
  const { severity, line, column, length, message, help } = diagnostic;
  const { value, site } = claims[(line - 1) >> 1] as Located<WrittenClaim>;
  if (line % 2 === 1) return site.at("actions")[severity](message, help);
  const escaped = (file.text.split("\n")[line - 1] ?? "").slice(CONDITION_LINE.length + 1);
  const offsetOf = (at: number): number =>
    escaped.slice(0, Math.max(0, at - CONDITION_LINE.length - 2)).replaceAll(/\\(?:u....|.)/g, "_").length;
  const span = { start: offsetOf(column), end: offsetOf(column + length) };
  site.at("when").within(String(value.when), span)[severity](message, help);
}

function requestTexts(value: Json, isInRequest: boolean): string[] {
  if (typeof value === "string") return isInRequest ? [value] : [];
  if (Array.isArray(value)) return value.flatMap((item) => requestTexts(item, isInRequest));
  if (!isJsonObject(value)) return [];
  return Object.entries(value).flatMap(([key, member]) =>
    requestTexts(member, isInRequest || key === "request"),
  );
}
