import { existsSync } from "node:fs";
import { join } from "node:path";
import { type HostName, HOSTS } from "../../adapters/hooks/hosts.js";
import { packageFile, stopLocally } from "../../adapters/hooks/local.js";
import { settingsFor } from "../../adapters/hooks/settings.js";
import { SECOND } from "../../protocol/duration.js";
import { printFields, printLine } from "../output.js";
import { grantTrust, revokeTrust, trustFile } from "./codex-trust.js";
import { faultInHook, switchedOff } from "./doctor.js";
import {
  movesOthers,
  ownCommand,
  readSettings,
  replaceFile,
  type SettingsFile,
  textFor,
  withHook,
  withoutHook,
} from "./host-settings.js";
import { copyPack, localFolders } from "./pack.js";
import { remember, restore, textOf } from "./undo.js";

export interface InstallFlags {
  readonly url?: string;
  readonly tokenFile?: string;
  readonly wait: number;
}

/** Changes the host's settings only once the hook has been seen to block. */
export async function install(host: HostName, { url, tokenFile, wait }: InstallFlags): Promise<void> {
  if (process.platform === "win32") throw new Error("The hook needs a POSIX shell. On Windows, use WSL.");
  const file = readSettings(host);
  const local = url === undefined ? localFolders() : undefined;
  const setAside = local ? copyPack(local.policies) : [];
  // Whole paths, because an editor's PATH is often not the terminal's.
  const program = [process.execPath, packageFile("dist/cli/main.js")];
  const added = settingsFor(
    host,
    { url: url ?? "", tokenFile, timeout: 3 * SECOND, wait, ...local },
    program,
  );

  const fault = await faultInHook(host, ownCommand(added, host) ?? "");
  if (fault) {
    if (local) await stopLocally(local.state);
    throw new Error(`${fault}\n${file.path} was left as it is.`);
  }
  const after = textFor(withHook(file.settings, host, added), file);
  const isFirst = ownCommand(file.settings, host) === undefined;
  remember(host, { before: file.text, after }, isFirst);
  replaceFile(file.path, after);
  const distrust = host === "codex" ? await trustInCodex(isFirst) : undefined;

  printLine(
    distrust
      ? `The hook is written, but Codex is not guarded until it trusts the hook. ${distrust}`
      : `The hook is installed for ${host}. It was tried, and blocked a read of .env.`,
  );
  printFields([
    ["  settings", file.path],
    ["  service", url],
    ["  policy", local?.policies],
    ["  trail", local && join(local.state, "audit")],
    ...setAside.map((path) => ["  set aside", path] as const),
  ]);
  if (host !== "codex")
    printLine(`Start the agent again to load it. ${switchedOff(file) ?? HOSTS[host].caution}`);
  else if (distrust) printLine("One step remains: start Codex, type /hooks, and trust failshut's hook.");
  else
    printLine(
      `Codex's trust in this one hook is recorded in ${trustFile(file)}. Start Codex again to load it.`,
    );
  warnOfMoves(host, file);
}

/** Gives the cause if it fails. */
async function trustInCodex(isNewHook: boolean): Promise<string | undefined> {
  const file = readSettings("codex");
  const before = textOf(trustFile(file));
  try {
    await grantTrust(file, (hadRecord) =>
      remember("codex-trust", { before, after: textOf(trustFile(file)) }, isNewHook || !hadRecord),
    );
    return undefined;
  } catch (error) {
    return (error as Error).message;
  }
}

async function distrustInCodex(file: SettingsFile): Promise<void> {
  const path = trustFile(file);
  if (restore("codex-trust", path) || !existsSync(path) || ownCommand(file.settings, "codex") === undefined)
    return;
  await revokeTrust(file).catch((error: Error) =>
    printLine(`Any record of trust in the hook stays in ${path}. ${error.message}`),
  );
}

function warnOfMoves(host: HostName, before: SettingsFile): void {
  if (host === "codex" && movesOthers(before.settings, readSettings(host).settings, host))
    printLine("Another hook has moved in the file, so Codex skips it until you trust it again with /hooks.");
}

export async function uninstall(host: HostName): Promise<void> {
  const file = readSettings(host);
  const isInstalled = ownCommand(file.settings, host) !== undefined;
  if (host === "codex") await distrustInCodex(file);
  if (!restore(host, file.path) && isInstalled)
    replaceFile(file.path, textFor(withoutHook(file.settings, host), file));
  printLine(
    isInstalled ? `The hook is removed from ${file.path}.` : `There is no failshut hook in ${file.path}.`,
  );
  warnOfMoves(host, file);

  // Another host's next call starts it again.
  const { policies, state } = localFolders();
  if (existsSync(state)) await stopLocally(state);
  if (existsSync(policies)) printLine(`Your policy stays in ${policies}, and the trail in ${state}.`);
}
