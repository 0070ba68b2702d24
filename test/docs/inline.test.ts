import { CommanderError } from "commander";
import { expect, onTestFinished, test } from "vitest";
import { hasRedis, startRedis, until } from "../support/redis.js";
import { ask } from "../support/requests.js";
import { writeFiles } from "../support/scratch.js";
import { callsTo } from "../support/service.js";
import { PAGES, proseOf } from "./blocks.js";
import { inertProgram, withSubcommands } from "./parser.js";
import { openReader } from "./reader.js";

const SPANS = PAGES.flatMap((page) =>
  [...proseOf(page).matchAll(/`([^`]+)`/g)].map(([, span]) => span!.replace(/\s+/g, " ")),
);

/** What follows `failshut`, wherever the text names a command. */
const INLINE = [...new Set(SPANS.flatMap((span) => /^(?:npx )?failshut (.+)/.exec(span)?.[1] ?? []))];

/** The commands that are run, in this order, and part of what each prints. */
const PRINTS: Record<string, string> = {
  approvals: "refund",
  "approvals list": "refund",
  "approvals list --mine": "refund",
  "approvals show ID": "250",
  "audit search": "refund",
  "audit show ID": "pending_approval",
  "audit verify": "Verified",
  "emergency list": "outage",
  "hook HOST --settings": "PreToolUse",
  "mcp --help": "--lock",
  policy: "current",
  "policy list": "current",
  "policy show": "large-refunds",
  "policy shadow VERSION": "\nshadow ",
  "replay DIR --policies NEW": "2 unchanged",
  "init NEW --from-records DIR": "Allowed: 1",
  "replay --transcripts ~/.claude/projects": "failshut allow gh pr",
  "runs list --status outcome_unknown": "refund",
  "runs resolve ID --status completed": "completed",
  "runs list --disputed": "refund",
  "store show": "EARLIER STAMP",
  "store recover STAMP --reason TEXT": "None of the latest sessions is unknown",
};

/** The parser takes these as they are, but they need a server, a folder or words that the reader supplies. */
const ONLY_NAMED = ["allow", "mcp", "mcp -- COMMAND", "replay", "serve"];

async function parsed(line: string): Promise<"complete" | "name" | Error> {
  const program = await inertProgram();
  const words = line.replace("HOST", "claude-code").split(" ");
  try {
    program.parse(words, { from: "user" });
    return "complete";
  } catch (error) {
    if (error instanceof CommanderError && error.exitCode === 0) return "complete";
    const named = words.reduce<typeof program | undefined>(
      (command, word) => command?.commands.find((one) => one.name() === word),
      program,
    );
    return named ? "name" : (error as Error);
  }
}

test("each command in the text is a bare name, or satisfies the real parser and is listed here", async () => {
  const complete: string[] = [];
  for (const line of INLINE) {
    const result = await parsed(line);
    expect.soft(result, line).not.toBeInstanceOf(Error);
    if (result === "complete") complete.push(line);
  }
  expect(complete.sort()).toEqual([...Object.keys(PRINTS), ...ONLY_NAMED].sort());
});

test.each(["stor show", "store shw", "store show --jsn", "runs list --status lost", "runs resolve ID"])(
  "`failshut %s` would be caught",
  async (line) => expect(await parsed(line)).toBeInstanceOf(Error),
);

/** Those of Claude Code, buildah and Docker, and the one that every command has. */
const OTHER_FLAGS = ["--bare", "--help", "--isolation", "--read-only"];

test("each flag that the text names by itself belongs to some command", async () => {
  const flags = withSubcommands(await inertProgram()).flatMap(({ options }) =>
    options.map(({ long }) => long),
  );
  const named = new Set(SPANS.flatMap((span) => /^--[a-z][\w-]*/.exec(span)?.[0] ?? []));
  expect([...named].filter((flag) => ![...flags, ...OTHER_FLAGS].includes(flag))).toEqual([]);
});

const POLICY = `
failshut: 1
actions:
  refund: { labels: [paid], args: { required: [amount], properties: { amount: { type: number } } } }
emergencies:
  outage: { roles: [admin], actions: [refund], maxDuration: 1h }
rules:
  - { id: refunds, effect: allow, actions: [refund] }
  - { id: stop, effect: deny, actions: [refund], when: emergency("outage") && "paid" in session.labels }
  - { id: large-refunds, effect: require_approval, actions: [refund], when: args.amount > 100 }
`;

const TRANSCRIPT = JSON.stringify({
  type: "assistant",
  cwd: "/home/dev/app",
  message: { content: [{ type: "tool_use", id: "1", name: "Bash", input: { command: "gh pr view 7" } }] },
});

test.skipIf(!hasRedis)(
  "the complete commands in the text run, and print what they should",
  async () => {
    const redis = await startRedis({ args: ["--appendonly", "yes", "--appendfsync", "always"] });
    onTestFinished(() => redis.stop());
    const reader = await openReader();
    const service = callsTo(reader.url);
    writeFiles(reader.home, { ".claude/projects/app/a.jsonl": TRANSCRIPT });
    writeFiles(reader.cwd, { "policies/policy.yaml": POLICY });
    await reader.serve(`failshut serve --policies store --redis ${redis.url} --record records`);
    await reader.type("failshut policy publish policies --activate");
    await reader.settled();
    const { approval } = await service.decide(ask("refund", { amount: 250 }));
    const requestId = "attempt-1";
    await service.decide(ask("refund", { amount: 25 }, { requestId, runKey: "call-1", session: "chat" }));
    const report = (status: string) => service.post("/runs/report", { requestId, status });
    await report("outcome_unknown");
    await reader.settled();
    const [run] = (await service.get("/runs", { as: "admin" })).json.runs;
    const { stamp } = (await service.get("/store", { as: "admin" })).json;
    writeFiles(reader.cwd, { "next/policy.yaml": POLICY.replace("> 100", "> 200") });
    const { version } = JSON.parse(await reader.type("failshut policy publish next --json"));

    for (const [line, text] of Object.entries(PRINTS)) {
      if (line === "runs list --disputed") await report("failed");
      if (line === "store show") await restart();
      const values: Record<string, string> = {
        ID: line.startsWith("runs") ? run.id : approval.id,
        NEW: line.startsWith("init") ? "recorded" : "next",
        DIR: "records",
        HOST: "claude-code",
        STAMP: stamp,
        TEXT: "synced",
        VERSION: version,
      };
      const typed = line.replace(/\b[A-Z]{2,}\b/g, (name) => values[name]!);
      expect(await reader.type(`failshut ${typed}`), line).toContain(text);
    }

    async function restart() {
      await redis.restart();
      const isBack = async () => (await service.get("/store", { as: "admin" })).status === 200;
      await until("the service has its Redis back", isBack);
    }
  },
  180_000,
);
