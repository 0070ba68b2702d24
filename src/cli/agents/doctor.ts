import { execFile } from "node:child_process";
import { existsSync } from "node:fs";
import { tmpdir } from "node:os";
import { type HostName, HOSTS } from "../../adapters/hooks/hosts.js";
import { packageFile, stopLocally } from "../../adapters/hooks/local.js";
import { isJsonObject } from "../../protocol/json.js";
import { printLine } from "../output.js";
import { faultInTrust } from "./codex-trust.js";
import { ownCommand, readSettings, type SettingsFile } from "./host-settings.js";
import { faultInPack, localFolders } from "./pack.js";
import { undoFile } from "./undo.js";

/** Tries each installed hook, and says what is wrong. Throws if anything is. */
export async function doctor(): Promise<void> {
  const { state } = localFolders();
  // One that is stuck is replaced by the first call below.
  if (existsSync(state)) await stopLocally(state);
  const findings: boolean[] = [];
  for (const host of Object.keys(HOSTS) as HostName[]) {
    const fault = await examine(host).catch((error: Error) => error.message);
    if (fault === NOT_INSTALLED) continue;
    printLine(`${host}: ${fault ?? "The hook is installed, and blocks what it should."}`);
    findings.push(fault === undefined);
  }
  if (findings.length === 0) throw new Error("No coding agent has the hook. Run `failshut install HOST`.");
  if (findings.includes(false)) throw new Error("A hook does not work as it should.");
}

const NOT_INSTALLED = "not installed";

async function examine(host: HostName): Promise<string | undefined> {
  const file = readSettings(host);
  const command = ownCommand(file.settings, host);
  if (command !== undefined)
    return (
      (await faultInHook(host, command)) ?? (host === "codex" ? skippedByCodex(file) : switchedOff(file))
    );
  return existsSync(undoFile(host))
    ? `The hook is gone from ${file.path}. Run \`failshut install ${host}\`.`
    : NOT_INSTALLED;
}

function skippedByCodex(file: SettingsFile): Promise<string | undefined> {
  return faultInTrust(file).then(
    (fault) => fault && `${fault} Run \`failshut install codex\`, or type /hooks in Codex.`,
    (error: Error) => `The hook is not known to be trusted. ${error.message}`,
  );
}

/** What in the host's own settings keeps it from running the hook. */
export function switchedOff({ path, settings }: SettingsFile): string | undefined {
  if (settings.disableAllHooks === true) return `The hook is not run while ${path} has \`disableAllHooks\`.`;
  if (isJsonObject(settings.hooksConfig) && settings.hooksConfig.enabled === false)
    return `The hook is not run while \`hooksConfig.enabled\` is false in ${path}.`;
  return undefined;
}

/** Runs the command as its host would. It must deny reading a secret, and a local one must pass an ordinary read. */
export async function faultInHook(host: HostName, command: string): Promise<string | undefined> {
  const isLocal = command.includes(" --policies ");
  const again = `Run \`failshut install ${host}\`.`;
  const secret = await tryReading(".env", host, command);
  if (secret.status === 0) return "The hook let a read of .env through. Look at the policy.";
  if (secret.said.startsWith("The action was denied")) {
    const ordinary = isLocal ? await tryReading("README.md", host, command) : undefined;
    return ordinary?.status ? `The hook blocks even a read of README.md. ${ordinary.said}` : undefined;
  }
  if (!secret.said.startsWith("The action")) return `The hook does not start: ${secret.said} ${again}`;
  if (!isLocal) return `The service did not decide. ${secret.said}`;

  const { policies } = localFolders();
  const fault = faultInPack(policies);
  if (fault) return `${fault} ${again}`;
  try {
    // It prints each problem with its place.
    await (await import("../load-folder.js")).loadPolicyFolder(policies, packageFile("policies/floor"));
  } catch (error) {
    return `${(error as Error).message} Mend the file, or remove it and install again.`;
  }
  return `${secret.said} Check that ${localFolders().state} can be written.`;
}

function tryReading(
  name: string,
  host: HostName,
  command: string,
): Promise<{ status: number; said: string }> {
  const cwd = tmpdir();
  const event = {
    hook_event_name: HOSTS[host].event,
    cwd,
    tool_name: "Read",
    tool_input: { file_path: name },
  };
  const env = { ...process.env, CLAUDE_PROJECT_DIR: cwd };
  return new Promise((resolve) => {
    const child = execFile("/bin/sh", ["-c", command], { cwd, env }, (error, _output, said) => {
      const [first = ""] = said.split("\n");
      resolve({ status: error ? 2 : 0, said: first.replace(/^failshut: | If this goes on.*/g, "") });
    });
    child.stdin?.on("error", () => {}).end(JSON.stringify(event));
  });
}
