import { once } from "node:events";
import { FLOOR_PREFIX } from "../policy/index.js";
import { counted } from "../policy/wording.js";
import { isJsonObject } from "../protocol/json.js";
import { describeNoted } from "../protocol/noted.js";
import { type Change, Findings, getsFurther, type Group } from "../recording/findings.js";
import type { RequestRecord } from "../recording/format.js";
import { Replay } from "../recording/replay.js";
import { loadPolicyFolder } from "./load-folder.js";
import { jsonText, printLine } from "./output.js";
import { forEachRecord } from "./read-records.js";

export interface ReplayFlags {
  readonly policies: string;
  readonly floor?: string;
  readonly team: string;
  readonly json?: boolean;
  readonly failOn?: readonly ("further" | "changed" | "undecidable")[];
}

const MOST_SHOWN = 20;
const LONGEST_EXAMPLE = 140;

const ABOUT_STATE = [
  "Outcomes are those of the rules. Sessions and emergencies are as they were recorded, so one change does not",
  "lead to the next. No grant, run or limit's window is looked at: an approved request counts as pending_approval.",
];

/** Prints what `policies` would have made of the records. Throws if it finds what `failOn` names. */
export async function replayRecords(dir: string, flags: ReplayFlags): Promise<void> {
  const replay = new Replay(await loadPolicyFolder(flags.policies, flags.floor), process.env);
  const findings = new Findings();
  const skipped = await forEachRecord(dir, flags.team, async (record) => {
    const change = findings.add(record, await replay.decide(record));
    // Each is printed at once, as there may be millions.
    if (change && flags.json)
      await print(`${findings.changed.count === 1 ? OPENING : ","}\n    ${jsonText(change)}`);
  });
  const unusedRules = [...replay.unused].sort();
  if (flags.json) await print(restOfJson(findings, unusedRules, skipped));
  else for (const line of linesOf(findings, unusedRules, flags)) printLine(line);

  const { further, changed, undecidable } = findings;
  const counts = { further, changed: changed.count, undecidable: undecidable.count };
  const failing = flags.failOn?.find((kind) => counts[kind] > 0);
  if (failing) throw new Error(`--fail-on ${failing} is met by ${counted(counts[failing], "record")}.`);
}

const OPENING = '{\n  "changed": [';

async function print(text: string): Promise<void> {
  if (!process.stdout.write(text)) await once(process.stdout, "drain");
}

function restOfJson(findings: Findings, unusedRules: string[], skipped: number): string {
  const listed = <About>(groups: { largestFirst(): Group<About>[] }): object[] =>
    groups
      .largestFirst()
      .map(({ about, count, examples }) => ({ ...about, count, examples: examples.map(({ id }) => id) }));
  const rest = {
    total: findings.total,
    further: findings.further,
    undecidable: findings.undecidable.count,
    lacking: listed(findings.undecidable),
    noted: listed(findings.noted),
    undeclared: listed(findings.undeclared),
    unusedRules,
    skippedLines: skipped,
  };
  return `${findings.changed.count === 0 ? OPENING : "\n  "}],${jsonText(rest, 2).slice(1)}\n`;
}

function linesOf(findings: Findings, unusedRules: string[], { floor }: ReplayFlags): string[] {
  const { total, further, changed, undecidable, noted, undeclared } = findings;
  const changes = changed.largestFirst();
  const same = total - changed.count - undecidable.count;
  const missesFloor =
    floor === undefined &&
    changes.some(({ about }) => about.rulesBefore.some((id) => id.startsWith(FLOOR_PREFIX)));
  return [
    `${counted(total, "record")}: ${same} unchanged, ${changed.count} changed (${further} further), ${undecidable.count} undecidable.`,
    ...section(
      "Gets further than before",
      changes.filter(({ about }) => getsFurther(about)),
      describeChange,
    ),
    ...section(
      "Gets no further",
      changes.filter(({ about }) => !getsFurther(about)),
      describeChange,
    ),
    ...section(
      "Undecidable",
      undecidable.largestFirst(),
      ({ lacks, rules }) => `for want of ${lacks}${rules.length > 0 ? ` (${rules.join(", ")})` : ""}`,
    ),
    ...section("Will change at its enforceFrom", noted.largestFirst(), (note) =>
      note.outcome === "undecidable"
        ? `\`${note.rule}\` may, but reads what the record lacks`
        : describeNoted(note),
    ),
    ...section(
      "Will be denied when undeclaredActions ends",
      undeclared.largestFirst(),
      ({ action }) => action,
    ),
    ...(unusedRules.length > 0 ? ["", `Never decided: ${unusedRules.join(", ")}`] : []),
    ...(missesFloor
      ? ["", "The service had a floor. Give it with --floor, or what it stopped looks changed."]
      : []),
    "",
    ...ABOUT_STATE,
  ];
}

function section<About>(title: string, groups: Group<About>[], describe: (about: About) => string): string[] {
  if (groups.length === 0) return [];
  const shown = groups
    .slice(0, MOST_SHOWN)
    .flatMap(({ about, count, examples }) => [
      `  ${count} × ${describe(about)}`,
      ...examples.map(describeExample),
    ]);
  const more = groups.length - MOST_SHOWN;
  return [
    "",
    `${title}:`,
    ...shown,
    ...(more > 0 ? [`  and ${counted(more, "more kind")}, which --json lists`] : []),
  ];
}

function describeChange({ before, after, code, rules, rulesBefore }: Omit<Change, "id" | "action">): string {
  const then = rulesBefore.length > 0 ? ` (${rulesBefore.join(", ")})` : "";
  return `${before}${then} -> ${after} (${rules.join(", ") || code})`;
}

function describeExample({ id, request }: RequestRecord): string {
  const { subject, action, args = {} } = isJsonObject(request) ? request : {};
  const text = isJsonObject(subject) ? `${jsonText(subject.id)} ${jsonText(action)} ${jsonText(args)}` : "";
  return `      ${id}  ${text.length > LONGEST_EXAMPLE ? `${text.slice(0, LONGEST_EXAMPLE)}…` : text}`;
}
