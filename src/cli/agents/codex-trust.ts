// Codex runs a hook only while config.toml holds its hash, under its position in hooks.json.
// Both are Codex's to work out, so these are the requests that its own /hooks screen makes.
import { spawn } from "node:child_process";
import { realpathSync } from "node:fs";
import { dirname, join } from "node:path";
import { createInterface } from "node:readline";
import { SECOND } from "../../protocol/duration.js";
import type { Json, JsonObject } from "../../protocol/json.js";
import { ownCommand, type SettingsFile } from "./host-settings.js";

interface ListedHook {
  readonly key: string;
  readonly eventName: string;
  readonly command?: string;
  readonly sourcePath: string;
  readonly enabled: boolean;
  readonly currentHash: string;
  readonly trustStatus: string;
}

interface Reply {
  readonly id?: number;
  readonly method?: string;
  readonly result?: unknown;
  readonly error?: { readonly message: string };
}

type Ask = (method: string, params: JsonObject) => Promise<unknown>;

const TIMEOUT_MS = 30 * SECOND;

export function trustFile({ path }: SettingsFile): string {
  return join(dirname(path), "config.toml");
}

/** Why Codex would skip failshut's hook. Throws if Codex does not say. */
export function faultInTrust(file: SettingsFile): Promise<string | undefined> {
  return withCodex(file, async (ask) => faultIn(await ownHook(ask, file)));
}

/** Has Codex trust and enable failshut's hook, and no other. Throws unless Codex then says that it would run it. */
export function grantTrust(file: SettingsFile, onWritten: (hadRecord: boolean) => void): Promise<void> {
  return withCodex(file, async (ask) => {
    const hook = await ownHook(ask, file);
    if (faultIn(hook) === undefined) return;
    await writeState(ask, hook, { trusted_hash: hook.currentHash });
    onWritten(hook.trustStatus !== "untrusted");
    const fault = faultIn(await ownHook(ask, file));
    if (fault) throw new Error(fault);
  });
}

/** The hook must still be in the file. */
export function revokeTrust(file: SettingsFile): Promise<void> {
  return withCodex(file, async (ask) => writeState(ask, await ownHook(ask, file), null));
}

function faultIn({ enabled, trustStatus }: ListedHook): string | undefined {
  if (!enabled) return "Codex skips the hook, because it is disabled.";
  if (trustStatus === "modified")
    return "Codex skips the hook, because it was modified since it was trusted.";
  return trustStatus === "trusted" ? undefined : "Codex skips the hook, because it is untrusted.";
}

async function ownHook(ask: Ask, file: SettingsFile): Promise<ListedHook> {
  const command = ownCommand(file.settings, "codex");
  const { data } = (await ask("hooks/list", { cwds: [dirname(file.path)] })) as {
    data: { hooks: ListedHook[]; errors: { message: string }[] }[];
  };
  const own = data
    .flatMap(({ hooks }) => hooks)
    .filter((hook) => hook.eventName === "preToolUse" && hook.command === command)
    .find((hook) => realpathSync(hook.sourcePath) === realpathSync(file.path));
  if (own) return own;
  const cause = data[0]?.errors[0]?.message ?? `Check that hooks are not turned off in ${trustFile(file)}.`;
  throw new Error(`Codex does not load the hook. ${cause}`);
}

async function writeState(ask: Ask, { key }: ListedHook, value: Json): Promise<void> {
  const keyPath = `hooks.state."${key.replace(/["\\]/g, "\\$&")}"`;
  await ask("config/batchWrite", { edits: [{ keyPath, value, mergeStrategy: "replace" }] });
}

/** Runs `codex app-server` for as long as `work` takes. */
async function withCodex<T>({ path }: SettingsFile, work: (ask: Ask) => Promise<T>): Promise<T> {
  // With plugins on, it would fetch their catalogue.
  const codex = spawn("codex", ["app-server", "--disable", "plugins"], {
    stdio: ["pipe", "pipe", "ignore"],
    signal: AbortSignal.timeout(TIMEOUT_MS),
  });
  let silence = `\`codex app-server\` gave no answer. Check that Codex starts with the settings in ${dirname(path)}.`;
  const lines = createInterface(codex.stdout);
  const replies = lines[Symbol.asyncIterator]();
  const ended = new Promise<void>((resolve) => {
    codex.on("close", () => resolve());
    codex.on("error", ({ code }: NodeJS.ErrnoException) => {
      if (code === "ENOENT") silence = "`codex` is not on the PATH.";
      lines.close();
      codex.stdout.destroy();
      resolve();
    });
  });
  codex.stdin.on("error", () => {});
  const send = (message: JsonObject): boolean => codex.stdin.write(`${JSON.stringify(message)}\n`);

  let id = 0;
  const ask: Ask = async (method, params) => {
    send({ id: ++id, method, params });
    for (let line = await replies.next(); !line.done; line = await replies.next()) {
      // A version manager's wrapper may print lines of its own.
      const reply = (line.value.startsWith("{") ? JSON.parse(line.value) : {}) as Reply;
      if (reply.id !== id || reply.method !== undefined) continue;
      if (reply.error) throw new Error(`Codex refused \`${method}\`: ${reply.error.message}`);
      return reply.result;
    }
    throw new Error(silence);
  };
  try {
    await ask("initialize", { clientInfo: { name: "failshut", version: "1" } });
    send({ method: "initialized" });
    return await work(ask);
  } finally {
    codex.stdin.end();
    await ended;
  }
}
