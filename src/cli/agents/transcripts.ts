// Claude Code's history, decided again. Nothing in it is run.
import { createReadStream, existsSync, mkdtempSync, readdirSync, rmSync, statSync } from "node:fs";
import { homedir, tmpdir } from "node:os";
import { dirname, join } from "node:path";
import { createInterface } from "node:readline";
import { asUnknownTool, type HookRequest, requestFor, type ToolCall } from "../../adapters/hooks/judge.js";
import { packageFile } from "../../adapters/hooks/local.js";
import { shellEffects } from "../../cel/functions/shell/index.js";
import type { Effect } from "../../cel/functions/shell/walk.js";
import { isRemote } from "../../checks/index.js";
import { createEngine, type EmbeddedEngine } from "../../engine/index.js";
import { counted } from "../../policy/wording.js";
import type { ExplainRequest, Explanation } from "../../protocol/explanation.js";
import { isJsonObject, type Json } from "../../protocol/json.js";
import { loadPolicyFolder } from "../load-folder.js";
import { printJson, printLine, printTable } from "../output.js";
import { copyPack, localFolders } from "./pack.js";

interface TranscriptFlags {
  readonly policies?: string;
  readonly floor?: string;
  readonly json?: boolean;
}

const MOST_SHOWN = 15;

/** Tells how often the calls would have been stopped, by the named policy, the user's own, or a new install's. */
export async function replayTranscripts(dir: string, flags: TranscriptFlags): Promise<void> {
  const { floor = packageFile("policies/floor"), policies = localFolders().policies } = flags;
  if (flags.policies !== undefined || existsSync(policies)) return replayUnder(policies, floor, dir, flags);
  const copy = mkdtempSync(join(tmpdir(), "failshut-"));
  try {
    copyPack(copy);
    await replayUnder(copy, floor, dir, flags);
  } finally {
    rmSync(copy, { recursive: true });
  }
}

async function replayUnder(
  policies: string,
  floor: string,
  dir: string,
  { json }: TranscriptFlags,
): Promise<void> {
  const { checks, lookups } = await loadPolicyFolder(policies, floor);
  if (checks.some(isRemote) || lookups.length > 0)
    throw new Error("The policy has remote checks or lookups, and transcripts are not sent anywhere.");
  const totals = { total: 0, asked: 0, denied: 0 };
  const [reasons, suggestions] = [new Map<string, number>(), new Map<string, number>()];
  const engine = await createEngine({ policies, floor });
  try {
    for await (const call of callsIn(dir)) {
      const request = requestFor("claude-code", call);
      const first = await explain(engine, request);
      const isUnknown = first.reason.code === "unknown_action";
      const { outcome, reason, decidedBy } = isUnknown
        ? await explain(engine, asUnknownTool(request))
        : first;
      totals.total++;
      if (outcome === "allow") continue;
      totals[outcome === "pending_approval" ? "asked" : "denied"]++;
      count(reasons, reason.message);
      if (outcome !== "pending_approval") continue;
      for (const words of new Set(isUnknown ? [`--tool ${call.tool}`] : entriesFor(call, decidedBy)))
        if (/^[\w ./@:-]+$/.test(words)) count(suggestions, `failshut allow ${words}`);
    }
  } finally {
    await engine.close();
  }
  if (totals.total === 0)
    throw new Error(`${dir} holds no tool calls. Claude Code keeps them in ~/.claude/projects.`);
  if (json) return printJson({ ...totals, reasons: ranked(reasons), suggestions: ranked(suggestions) });

  const share = (part: number): string => `${part} (${((100 * part) / totals.total).toFixed(1)}%)`;
  printLine(
    `Of ${counted(totals.total, "call")}, ${share(totals.asked)} would have asked, and ${share(totals.denied)} been denied.`,
  );
  printRanked("Why:", reasons);
  printRanked("If you trust these, run them in the project, or with --everywhere:", suggestions);
}

async function explain(engine: EmbeddedEngine, request: HookRequest): Promise<Explanation> {
  return engine.explain(request as ExplainRequest);
}

/** What `failshut allow` would have to be given. It never suggests `sudo`, or what discards or publishes. */
function entriesFor({ args, cwd = "", home }: ToolCall, rules: readonly string[]): string[] {
  const { command, url, file_path: path } = args;
  if (typeof url === "string") return [`--site ${URL.parse(url)?.hostname ?? "?"}`];
  if (typeof path === "string") {
    const isNarrow = dirname(path).startsWith(`${home}/`) && !path.includes("/.") && !path.includes(" ");
    return isNarrow && rules.some((rule) => rule.endsWith("-outside")) ? [`--folder ${dirname(path)}`] : [];
  }
  if (typeof command !== "string" || command.length > 100_000) return [];
  const effects = shellEffects.call(command, cwd, home) as Effect[];
  return effects
    .filter(({ kind }) => ["unlisted", "install", "network", "loopback"].includes(kind))
    .flatMap((effect) => /^\w[\w.-]*(?: [a-z][a-z-]*(?= |$))?/.exec(effect.command)?.[0] ?? []);
}

/** Each tool call once, though a resumed session repeats those before it. A session's first folder is its project. */
async function* callsIn(dir: string): AsyncIterable<ToolCall> {
  if (!existsSync(dir)) throw new Error(`There are no transcripts at ${dir}: no such file or folder.`);
  const names = statSync(dir).isDirectory() ? readdirSync(dir, { recursive: true, encoding: "utf8" }) : [""];
  const seen = new Set<Json>();
  for (const path of names.sort().map((name) => join(dir, name))) {
    if (!path.endsWith(".jsonl") || !statSync(path, { throwIfNoEntry: false })?.isFile()) continue;
    let root: string | undefined;
    for await (const line of createInterface(createReadStream(path))) {
      const { cwd, message } = entryIn(line);
      if (typeof cwd !== "string") continue;
      root ??= cwd;
      const content = isJsonObject(message) && Array.isArray(message.content) ? message.content : [];
      for (const { type, id, name, input } of content.filter(isJsonObject)) {
        if (type !== "tool_use" || typeof name !== "string" || !isJsonObject(input) || (id && seen.has(id)))
          continue;
        if (id) seen.add(id);
        yield { tool: name, args: input, cwd, roots: [root], home: homedir() };
      }
    }
  }
}

/** A session that is under way may end in half a line. */
function entryIn(line: string): { cwd?: Json; message?: Json } {
  try {
    const entry = JSON.parse(line.trim()) as Json;
    return isJsonObject(entry) ? entry : {};
  } catch {
    return {};
  }
}

function count(counts: Map<string, number>, text: string): void {
  counts.set(text, (counts.get(text) ?? 0) + 1);
}

function ranked(counts: ReadonlyMap<string, number>): { text: string; count: number }[] {
  return Array.from(counts, ([text, times]) => ({ text, count: times })).sort((a, b) => b.count - a.count);
}

function printRanked(heading: string, counts: ReadonlyMap<string, number>): void {
  if (counts.size === 0) return;
  console.log(`\n${heading}`);
  printTable(
    ranked(counts)
      .slice(0, MOST_SHOWN)
      .map((row) => [String(row.count).padStart(6), row.text]),
  );
}
