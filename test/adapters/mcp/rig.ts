import { spawn } from "node:child_process";
import { once } from "node:events";
import { existsSync, readdirSync, readFileSync, renameSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { createInterface } from "node:readline";
import { Client, StreamableHTTPClientTransport } from "@modelcontextprotocol/client";
import { StdioClientTransport } from "@modelcontextprotocol/client/stdio";
import { Client as OldClient } from "@modelcontextprotocol/sdk/client/index.js";
import { StdioClientTransport as OldStdio } from "@modelcontextprotocol/sdk/client/stdio.js";
import { StreamableHTTPClientTransport as OldHttp } from "@modelcontextprotocol/sdk/client/streamableHttp.js";
import { cleanEnvironment, MAIN, ROOT } from "../../support/command.js";
import { until } from "../../support/redis.js";
import { scratchFolder } from "../../support/scratch.js";
import type { Service } from "../../support/service.js";

export const FILESYSTEM_SERVER = join(
  ROOT,
  "node_modules/@modelcontextprotocol/server-filesystem/dist/index.js",
);
export const SCRIPTED_SERVER = join(import.meta.dirname, "scripted-server.js");

export const SCRIPTED_POLICY = `
failshut: 1
actions:
  note:
    args: { type: object, properties: { text: { type: string, default: "" }, force: { type: boolean, default: false } } }
  echo: &open { args: { type: object, additionalProperties: true } }
  ${["draw", "fail", "refuse", "break", "hang", "die", "ask", "count", "change", "variables"].join(": *open\n  ")}: *open
  resources/read:
    consequence: reversible
    args: { type: object, required: [uri], properties: { uri: { type: string } } }
  prompts/get:
    consequence: none
    args:
      type: object
      required: [name, arguments]
      properties: { name: { type: string }, arguments: { type: object, properties: {} } }
checks:
  email: { kind: pii, kinds: [email] }
  card: { kind: pii, kinds: [card] }
rules:
  - { id: all, effect: allow, actions: ["*"] }
  - { id: force, effect: deny, actions: [note], when: args.force }
  - { id: broken, effect: deny, actions: [note], when: 'args.text == "break the rule" && context.absent' }
  - { id: review, effect: require_approval, actions: [note], when: args.text == "review" }
  - { id: private, effect: deny, actions: [resources/read], when: '!args.uri.startsWith("note://public")' }
  - { id: email-in, effect: redact, actions: [note], redact: [email] }
  - { id: email-out, effect: redact, phase: result, actions: [echo, draw, fail, refuse, resources/read], redact: [email] }
  - { id: card-out, effect: deny, phase: result, actions: [echo, fail, refuse], when: checks.card.found }
`;

export type Revision = "2025-11-25" | "2026-07-28";

/** The arguments of `failshut`. The timeout is generous, because tests share a small machine. */
export const gatewayArgs = (url: string, ...rest: string[]) => [
  "mcp",
  "--url",
  url,
  "--timeout",
  "20s",
  ...rest,
];

/** The filesystem pack, with its workspace in another place. */
export function filesystemPack(workspace: string) {
  const read = (name: string) => readFileSync(join(ROOT, "policies/filesystem", name), "utf8");
  return {
    "actions.yaml": read("actions.yaml"),
    "rules.yaml": read("rules.yaml").replaceAll("/srv/workspace", workspace),
  };
}

/** Each file below a folder, with its text. */
export function filesIn(folder: string) {
  const files = readdirSync(folder, { recursive: true, withFileTypes: true }).filter((entry) =>
    entry.isFile(),
  );
  const paths = files.map(({ parentPath, name }) => join(parentPath, name));
  return Object.fromEntries(paths.map((path) => [path.slice(folder.length + 1), readFileSync(path, "utf8")]));
}

/** What the scripted server has been asked to do. */
export function recordedIn(file: string): any[] {
  const lines = existsSync(file) ? readFileSync(file, "utf8").split("\n") : [];
  return lines.slice(0, -1).map((line) => JSON.parse(line));
}

export const toolNamed = (name: string, more = {}) => ({ name, inputSchema: { type: "object" }, ...more });

/** A server that does what its script says. See plain-server.js. */
export function plainServer(script: object) {
  const file = join(scratchFolder(), "script");
  function change(changes: object) {
    writeFileSync(`${file}.new`, JSON.stringify((script = { ...script, ...changes })));
    renameSync(`${file}.new`, file);
  }
  change({});
  const args = [join(import.meta.dirname, "plain-server.js"), file];
  return {
    args,
    entry: { command: process.execPath, args },
    command: ["--", process.execPath, ...args],
    change,
    calls: () => recordedIn(`${file}.calls`),
  };
}

/** A policy that allows these actions, with any arguments. */
export function allowing(actions: string[], rules: object[] = [], more = {}) {
  return JSON.stringify({
    failshut: 1,
    actions: Object.fromEntries(actions.map((name) => [name, { args: { type: "object" } }])),
    rules: [{ id: "all", effect: "allow", actions: ["*"] }, ...rules],
    ...more,
  });
}

export const namesIn = async (client: any) => (await client.listTools()).tools.map(({ name }: any) => name);

/** A Node program, with the lines that it has written so far. */
export function startProgram(args: string[], env = {}) {
  const child = spawn(process.execPath, args, { env: cleanEnvironment(env) });
  const exited = once(child, "close").then(([code]) => code);
  const lines = { stdout: [] as string[], stderr: [] as string[] };
  for (const stream of ["stdout", "stderr"] as const) {
    createInterface(child[stream]).on("line", (line) => lines[stream].push(line));
  }
  async function url() {
    const find = () => /http:\/\/\S+\/mcp$/m.exec([...lines.stdout, ...lines.stderr].join("\n"))?.[0];
    await until("it listens", () => find() || child.exitCode !== null);
    if (!find()) throw new Error(lines.stderr.join("\n"));
    return find()!;
  }
  return { child, exited, ...lines, url, stop: () => (child.kill(), exited) };
}

/** An official client: SDK 1.x for the older revision, and 2.x for the newer. It declares roots. */
export async function connectClient(
  revision: Revision,
  to: string | string[],
  {
    env = {},
    roots = [] as { uri: string }[],
    token = "",
    headers = {},
    answer = undefined as Answer | undefined,
  } = {},
) {
  const identity = { name: "test", version: "1.0.0" };
  const capabilities = { roots: { listChanged: true }, ...(answer && { sampling: {}, elicitation: {} }) };
  const http = { requestInit: { headers: { authorization: `Bearer ${token}`, ...headers } } };
  const command = { command: process.execPath, args: [MAIN, to].flat(), env, stderr: "ignore" as const };
  if (revision === "2025-11-25") {
    const client = new OldClient(identity, { capabilities });
    client.fallbackRequestHandler = async (request) =>
      request.method === "roots/list" ? { roots } : answer?.(request);
    await client.connect(typeof to === "string" ? new OldHttp(new URL(to), http) : new OldStdio(command));
    const call = (name: string, args = {}, options = {}) =>
      client.callTool({ name, arguments: args }, undefined, options);
    return { client: client as any, call: call as Call };
  }
  const client = new Client(identity, { capabilities, versionNegotiation: { mode: { pin: revision } } });
  client.setRequestHandler("roots/list", () => ({ roots }));
  for (const method of ["sampling/createMessage", "elicitation/create"] as const)
    if (answer) client.setRequestHandler(method, answer);
  // A subclass asks the one process for its revision, and does not start a second.
  const stdio = class extends StdioClientTransport {};
  await client.connect(
    typeof to === "string" ? new StreamableHTTPClientTransport(new URL(to), http) : new stdio(command),
  );
  const call = (name: string, args = {}, options = {}) => client.callTool({ name, arguments: args }, options);
  return { client: client as any, call: call as Call };
}
type Answer = (question: any) => any;
export type Call = (name: string, args?: object, options?: object) => Promise<any>;
export type Connected = Awaited<ReturnType<typeof connectClient>>;

/** How the gateway says that a call ended; `completed` for the server's own result. */
export const statusOf = (result: any) =>
  result._meta?.["failshut/result"]?.status ?? (result.isError ? "failed" : "completed");

export const textOf = (result: any) => result.content.map(({ text }: any) => text).join("");

/** The pending approval whose arguments hold this text. */
export async function proposalFor(service: Service, text: string) {
  let found: any;
  await until(`${text} is proposed`, async () => {
    const { approvals } = (await service.get("/approvals?status=pending", { as: "admin" })).json;
    return (found = approvals.find(({ args }: any) => JSON.stringify(args).includes(text)));
  });
  return found;
}

export async function runsOf(service: Service, action: string) {
  const { runs } = (await service.get("/runs", { as: "admin" })).json;
  return runs.filter((run: any) => run.action === action).map(({ status }: any) => status);
}
