import { type Command, InvalidArgumentError, Option } from "commander";
import { findEvents } from "../../audit/reader.js";
import { type Filter, searchTrail } from "../../audit/search.js";
import { type Finding, type Verification, verifyTrail } from "../../audit/verify.js";
import type { DecisionEvent } from "../../audit/events.js";
import { parseInstant } from "../../policy/instant.js";
import { counted } from "../../policy/wording.js";
import { parseDuration } from "../../protocol/duration.js";
import type { Json, JsonObject } from "../../protocol/json.js";
import { printable, quoted } from "../../protocol/printable.js";
import { REASONS } from "../../protocol/reasons.js";
import { limitOption } from "../options.js";
import { printJson, printTable } from "../output.js";

interface VerifyFlags {
  readonly sealed?: boolean;
  readonly pruned?: boolean;
  readonly json?: boolean;
}

interface ShowFlags {
  readonly audit: string;
  readonly json?: boolean;
}

const NOT_LISTED = new Set(["v", "time", "event", "chain", "seq", "hash"]);

export function register(program: Command): void {
  const audit = program.command("audit").description("Check and search the audit trail.");

  audit
    .command("verify")
    .summary("Check that no line was changed, removed, inserted or moved.")
    .description(
      "Check that no line was changed, removed, inserted or moved, and exit 1 if one was.\n" +
        "A keyed trail needs its key in FAILSHUT_AUDIT_KEY.",
    )
    .addArgument(
      audit
        .createArgument("[dir]", "the trail's folder, one file, or - for standard input")
        .default(process.env.FAILSHUT_AUDIT ?? "./audit", "FAILSHUT_AUDIT, or ./audit"),
    )
    .option("--sealed", "also fail if a chain was not closed cleanly")
    .option("--pruned", "accept that the oldest files were removed on purpose")
    .option("--json", "print the findings as JSON")
    .addHelpText(
      "after",
      "\nExamples:\n  failshut audit verify ./audit\n  failshut audit verify - < captured.jsonl",
    )
    .action(verify);

  audit
    .command("show")
    .description("Print every event about a decision, approval, run or request.")
    .argument("<id>", "the id of a decision, approval, grant, run or trace, or a requestId")
    .addOption(trailOption())
    .option("--json", "print the events as a JSON array")
    .addHelpText("after", "\nExample:\n  failshut audit show DECISION_ID --audit /var/log/failshut")
    .action(show);

  audit
    .command("search")
    .description("List the latest events that meet every filter, oldest first.")
    .addOption(trailOption())
    .option("--since <time>", "a date, an RFC 3339 time, or how long ago, such as 2h", moment)
    .option("--until <time>", "the same, for the end", moment)
    .option("--team <name>", "of this team")
    .option("--subject <id>", "about this subject; * stands for any text")
    .option("--action <name>", "about this action; * stands for any text")
    .addOption(new Option("--outcome <outcome>", "decisions with this outcome").choices(Object.keys(REASONS)))
    .option("--rule <id>", "where this rule or limit decided, was charged or was noted")
    .option("--undeclared", "decisions that rest on undeclaredActions")
    .addOption(limitOption())
    .option("--json", "print the events as a JSON array")
    .addHelpText("after", "\nExample:\n  failshut audit search --since 24h --action 'email.*' --outcome deny")
    .action(search);
}

function trailOption(): Option {
  return new Option("--audit <dir>", "the trail's folder, one file, or - for standard input")
    .env("FAILSHUT_AUDIT")
    .default("./audit");
}

function moment(text: string): number {
  const ago = parseDuration(text);
  const time = ago === undefined ? parseInstant(text) : Date.now() - ago;
  if (time !== undefined) return time;
  throw new InvalidArgumentError(
    "It must be a time such as 2027-03-01 (in UTC) or 2027-03-01T12:00:00Z, or a duration such as 2h.",
  );
}

async function verify(target: string, { json, ...options }: VerifyFlags): Promise<void> {
  const verification = await verifyTrail(target, { ...options, key: process.env.FAILSHUT_AUDIT_KEY });
  const ok = verification.problemCount === 0;
  if (!ok) process.exitCode = 1;
  if (json) return printJson({ ok, ...verification });
  for (const note of verification.notes) printFinding("note", note);
  for (const problem of verification.problems) printFinding("error", problem);
  console.log(summarise(verification));
}

function printFinding(kind: string, { file, line, message }: Finding): void {
  console.log(printable(`${file}:${line}: ${kind}: ${message}`));
}

function summarise({ events, chains, keyed, problemCount, problems }: Verification): string {
  const extent = `${counted(events, "event")} in ${counted(chains, "chain")}`;
  if (problemCount === 0) return `Verified ${extent}, ${keyed ? "with the" : "without a"} key.`;
  const listed = problemCount > problems.length ? ` The first ${problems.length} are listed.` : "";
  return `Failed: ${counted(problemCount, "problem")} among ${extent}.${listed}`;
}

async function show(id: string, { audit, json }: ShowFlags): Promise<void> {
  const events = await findEvents(audit, id);
  if (events.length === 0) throw new Error(`No event in ${audit} has the id ${quoted(id)}.`);
  if (json) return printJson(events);
  console.log(events.map(describe).join("\n\n"));
}

async function search({
  audit,
  json,
  limit,
  ...filter
}: ShowFlags & Filter & { limit: number }): Promise<void> {
  const { events, total, damaged } = await searchTrail(audit, filter, limit);
  if (json) printJson(events);
  else if (total > 0)
    printTable([["TIME", "ID", "SUBJECT", "ACTION", "WHAT", "RULES"], ...events.map(rowOf)]);
  else console.log("No event matches.");
  if (total > limit) console.error(`These are the latest ${limit} of ${total}. --limit lists more.`);
  if (damaged > 0)
    console.error(
      `warning: ${counted(damaged, "line")} could not be read. \`failshut audit verify\` says where.`,
    );
}

function rowOf(line: JsonObject): string[] {
  const {
    time,
    id,
    event,
    subject = "",
    action = "",
    code = line.change ?? line.vote,
    outcome = event,
  } = line;
  const { rules = [], noted = [] } = line as Partial<Pick<DecisionEvent, "rules" | "noted">>;
  const what = code === undefined ? asText(outcome) : `${asText(outcome)} (${asText(code)})`;
  const involved = [...rules, ...noted.map((note) => `${note.rule} (noted: ${note.outcome})`)];
  return [...[time, id, subject, action].map(asText), what, involved.join(", ")];
}

function describe(event: JsonObject): string {
  const fields = Object.entries(event).filter(([name]) => !NOT_LISTED.has(name));
  const width = Math.max(...fields.map(([name]) => name.length));
  const rows = fields.map(([name, value]) => `  ${name.padEnd(width)}  ${asText(value)}`);
  return [`${asText(event.time)}  ${asText(event.event)}`, ...rows].map(printable).join("\n");
}

function asText(value: Json | undefined): string {
  return typeof value === "string" ? value : JSON.stringify(value);
}
