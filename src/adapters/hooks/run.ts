import { constants, openSync, readFileSync, writeSync } from "node:fs";
import { homedir } from "node:os";
import { resolve } from "node:path";
import { addAbortSignal, type Readable } from "node:stream";
import { setFlagsFromString } from "node:v8";
import type { Client } from "../../client/client.js";
import { isJsonObject, type Json, type JsonObject } from "../../protocol/json.js";
import { printable, quoted } from "../../protocol/printable.js";
import { readUpTo } from "../../protocol/read-up-to.js";
import { parseStrictJson, REQUEST_LIMITS } from "../../protocol/strict-json.js";
import { type Host, type HostName, HOSTS } from "./hosts.js";
import { judge, requestFor, type ToolCall } from "./judge.js";
import { askLocally, packageFile } from "./local.js";
import { type HookOptions, lifetimeMs } from "./options.js";

const STDERR = 2;
const PASS = 0;
const BLOCK = 2;
const SEE_DOCTOR = "If this goes on, the user should run `failshut doctor`.";

/** Answers one event of the host, and ends the process. */
export async function runHook(host: HostName, options: HookOptions): Promise<void> {
  // A host that tires of waiting runs the tool.
  setTimeout(() => giveUp("The hook ran out of time."), lifetimeMs(options));
  for (const signal of ["SIGHUP", "SIGINT", "SIGTERM"]) {
    process.on(signal, () => giveUp(`The hook was stopped by ${signal}.`));
  }
  try {
    const ending = await endingFor(host, options, process.stdin);
    if (ending.kind === "block") block(ending.message);
    // Output that is cut short would leave the host with the arguments that had to be replaced.
    process.stdout.write(ending.output, (error) => (error ? giveUp(error.message) : process.exit(PASS)));
  } catch (error) {
    giveUp(error instanceof Error ? error.message : "The hook failed.");
  }
}

function giveUp(cause: string): never {
  block(`The action could not be checked and did not run. ${cause} ${SEE_DOCTOR}`);
}

function block(message: string): never {
  // Gemini CLI runs the tool if this text happens to be JSON, which the prefix rules out.
  writeSync(STDERR, `failshut: ${printable(message)}\n`);
  process.exit(BLOCK);
}

/** The output with which the hook exits 0, or the message with which it blocks. */
type Ending = { kind: "output"; output: string } | { kind: "block"; message: string };

/** Has the tool call on `input` judged. Throws if there is nothing sound to ask. */
async function endingFor(name: HostName, options: HookOptions, input: Readable): Promise<Ending> {
  const host: Host = HOSTS[name];
  const { policies, state, timeout, wait } = options;
  const isLocal = policies !== undefined && state !== undefined;
  const event = await readEvent(host, input, timeout);
  const request = requestFor(name, { ...toolCallIn(host, event), guarded: guardedBy(options) }, options);
  const answer = isLocal
    ? await askLocally({ policies, state }, request, timeout)
    : await judge(await connect(options), request, wait);

  switch (answer.kind) {
    case "pass":
      return { kind: "output", output: host.noObjection };
    case "replace":
      if (host.replaceArgs === undefined) throw new Error("This host cannot replace arguments.");
      return { kind: "output", output: JSON.stringify(host.replaceArgs(answer.args)) };
    case "pending": {
      // A service's reviewers are other people, for whom the host's user cannot answer.
      if (!isLocal) {
        const advice = `Once approval ${answer.approval} is granted, make exactly the same call again.`;
        return { kind: "block", message: `${answer.message} ${advice}` };
      }
      const question = host.ask?.(event, `failshut: ${printable(answer.reason)}`);
      if (question) return { kind: "output", output: JSON.stringify(question) };
      const advice = "The user can do it themselves, or let you with `failshut allow`.";
      return {
        kind: "block",
        message: `The action needs the user's consent and did not run. ${answer.reason} ${advice}`,
      };
    }
    case "denied":
      return { kind: "block", message: answer.message };
    case "undecided":
      return { kind: "block", message: `${answer.message} ${SEE_DOCTOR}` };
  }
}

async function connect({ url, token, tokenFile, timeout }: HookOptions): Promise<Client> {
  // Or the exit waits until V8 has optimised undici's HTTP parser, which is used once.
  setFlagsFromString("--liftoff-only");
  const { createClient } = await import("../../client/http.js");
  return createClient({
    url,
    token: tokenFile === undefined ? token || undefined : readToken(tokenFile),
    timeoutMs: timeout,
  });
}

// Opening a named pipe in the usual way would stop every timer until something writes to it.
function readToken(file: string): string {
  return readFileSync(openSync(file, constants.O_RDONLY | constants.O_NONBLOCK), "utf8");
}

/** The files that decide what the hook answers. */
function guardedBy({ policies, state, tokenFile }: HookOptions): string[] {
  const own = policies === undefined ? [] : [policies, state, packageFile("dist"), packageFile("policies")];
  return [...own, tokenFile].flatMap((path) => (path === undefined ? [] : [resolve(path)]));
}

/** Reads the host's event from `input`. Throws an error that names the cause for anything else. */
async function readEvent(host: Host, input: Readable, timeoutMs: number): Promise<JsonObject> {
  const event = parseStrictJson(await readBounded(input, timeoutMs));
  if (!isJsonObject(event)) throw new Error("The event is not a JSON object.");
  const name = textIn("name", event.hook_event_name);
  if (name !== undefined && name !== host.event) {
    throw new Error(`This hook is for the event \`${host.event}\`, and was sent ${quoted(name)}.`);
  }
  return event;
}

function toolCallIn(host: Host, event: JsonObject): ToolCall {
  const tool = textIn("`tool_name`", event.tool_name);
  if (tool === undefined) throw new Error("The event has no `tool_name`.");
  if (!isJsonObject(event.tool_input)) throw new Error("The event's `tool_input` is not an object.");
  const place = host.locate(event);
  const cwd = textIn("`cwd`", place.cwd);
  const roots = foldersIn(place.roots) ?? (cwd === undefined ? undefined : [cwd]);
  const args = event.tool_input;
  const guessesPath = cwd !== undefined && host.guessesPath?.(tool, args, cwd);
  return {
    tool,
    args,
    session: textIn("session id", place.session),
    cwd,
    roots,
    home: resolve(homedir()),
    guessesPath,
  };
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
