import { constants, openSync, readFileSync, writeSync } from "node:fs";
import { addAbortSignal, type Readable } from "node:stream";
import { setFlagsFromString } from "node:v8";
import { createClient } from "../../client/http.js";
import type { DecisionRequest } from "../../client/request.js";
import { isJsonObject, type Json, type JsonObject } from "../../protocol/json.js";
import { printable, quoted } from "../../protocol/printable.js";
import { readUpTo } from "../../protocol/read-up-to.js";
import { parseStrictJson, REQUEST_LIMITS } from "../../protocol/strict-json.js";
import { type Host, type HostName, HOSTS } from "./hosts.js";
import { type HookOptions, lifetimeMs } from "./options.js";

const STDERR = 2;
const PASS = 0;
const BLOCK = 2;

/** Answers one event of the host, and ends the process. */
export async function runHook(host: HostName, options: HookOptions): Promise<void> {
  // Or the exit waits until V8 has optimised undici's HTTP parser, which is used once.
  setFlagsFromString("--liftoff-only");
  // A host that tires of waiting runs the tool.
  setTimeout(() => giveUp("The hook ran out of time."), lifetimeMs(options));
  for (const signal of ["SIGHUP", "SIGINT", "SIGTERM"]) {
    process.on(signal, () => giveUp(`The hook was stopped by ${signal}.`));
  }
  try {
    const answer = await judge(host, options, process.stdin);
    if (answer.kind === "block") block(answer.message);
    // Output that is cut short would leave the host with the arguments that had to be replaced.
    process.stdout.write(answer.output, (error) => (error ? giveUp(error.message) : process.exit(PASS)));
  } catch (error) {
    giveUp(error instanceof Error ? error.message : "The hook failed.");
  }
}

function giveUp(cause: string): never {
  block(`The action could not be checked and did not run. ${cause}`);
}

function block(message: string): never {
  // Gemini CLI runs the tool if this text happens to be JSON, which the prefix rules out.
  writeSync(STDERR, `failshut: ${printable(message)}\n`);
  process.exit(BLOCK);
}

type HookAnswer = { kind: "pass"; output: string } | { kind: "block"; message: string };

/** Asks the service about the tool call on `input`. Throws if there is nothing sound to ask. */
async function judge(name: HostName, options: HookOptions, input: Readable): Promise<HookAnswer> {
  const host: Host = HOSTS[name];
  const { url, tokenFile, timeout, wait } = options;
  const token = tokenFile === undefined ? options.token || undefined : readToken(tokenFile);
  const gate = createClient({ url, token, timeoutMs: timeout });
  const request = requestFor(name, await readToolCall(host, input, timeout), options);

  // The host runs the tool, so all that is guarded here is handing it the checked arguments.
  const result = await gate.guard(request, (args) => args, { waitForApprovalMs: wait });
  if (result.status === "pending_approval") {
    const advice = `Once approval ${result.decision.approval.id} is granted, make exactly the same call again.`;
    return { kind: "block", message: `${result.message} ${advice}` };
  }
  if (result.status !== "completed") return { kind: "block", message: result.message };
  if (result.decision.obligations.length === 0) return { kind: "pass", output: host.noObjection };
  if (host.replaceArgs === undefined) throw new Error("This host cannot replace arguments.");
  return { kind: "pass", output: JSON.stringify(host.replaceArgs(result.value)) };
}

// Opening a named pipe in the usual way would stop every timer until something writes to it.
function readToken(file: string): string {
  return readFileSync(openSync(file, constants.O_RDONLY | constants.O_NONBLOCK), "utf8");
}

// It has no `runKey`, because a hook never learns how the tool ended.
function requestFor(name: HostName, call: ToolCall, options: HookOptions): DecisionRequest<JsonObject> {
  const { subject = name, session = call.session, prefix = "" } = options;
  const { tool, args, cwd, roots } = call;
  const host: Host = HOSTS[name];
  return {
    subject: { type: "agent", id: subject },
    action: prefix + tool,
    // Unlike the context, the resource is part of an approval: `rm -r build` is approved for one folder.
    resource: cwd === undefined ? undefined : { type: "folder", id: cwd },
    args,
    context: { host: name, cwd, roots },
    session,
    accepts: host.replaceArgs === undefined ? [] : ["replace_args"],
  };
}

/** What the agent is about to do. Whatever the host left out stays unknown to the policy. */
interface ToolCall {
  tool: string;
  args: JsonObject;
  session: string | undefined;
  cwd: string | undefined;
  roots: string[] | undefined;
}

/** Reads the host's event from `input`. Throws an error that names the cause for anything else. */
async function readToolCall(host: Host, input: Readable, timeoutMs: number): Promise<ToolCall> {
  const event = parseStrictJson(await readBounded(input, timeoutMs));
  if (!isJsonObject(event)) throw new Error("The event is not a JSON object.");
  const name = textIn("name", event.hook_event_name);
  if (name !== undefined && name !== host.event) {
    throw new Error(`This hook is for the event \`${host.event}\`, and was sent ${quoted(name)}.`);
  }
  const tool = textIn("`tool_name`", event.tool_name);
  if (tool === undefined) throw new Error("The event has no `tool_name`.");
  if (!isJsonObject(event.tool_input)) throw new Error("The event's `tool_input` is not an object.");
  const place = host.locate(event);
  const cwd = textIn("`cwd`", place.cwd);
  const roots = foldersIn(place.roots) ?? (cwd === undefined ? undefined : [cwd]);
  return { tool, args: event.tool_input, session: textIn("session id", place.session), cwd, roots };
}

async function readBounded(input: Readable, timeoutMs: number): Promise<Buffer> {
  const late = AbortSignal.timeout(timeoutMs);
  try {
    // The parser refuses what is past the limit.
    return await readUpTo(addAbortSignal(late, input), REQUEST_LIMITS.maxBytes);
  } catch (error) {
    throw late.aborted ? new Error(`Standard input did not end within ${timeoutMs} ms.`) : error;
  }
}

function textIn(field: string, value: Json | undefined): string | undefined {
  if (value === undefined || value === null || value === "") return undefined;
  if (typeof value !== "string") throw new Error(`The event's ${field} is not text.`);
  return value;
}

function foldersIn(value: Json | undefined): string[] | undefined {
  if (value === undefined) return undefined;
  if (Array.isArray(value) && value.every((folder) => typeof folder === "string")) return value;
  throw new Error("The event's workspace roots are not a list of folders.");
}
