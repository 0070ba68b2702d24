import { existsSync, readdirSync, readFileSync, rmdirSync, rmSync } from "node:fs";
import { dirname, join } from "node:path";
import { type HostName, HOSTS } from "../../adapters/hooks/hosts.js";
import { packageFile, stopLocally } from "../../adapters/hooks/local.js";
import { settingsFor } from "../../adapters/hooks/settings.js";
import { SECOND } from "../../protocol/duration.js";
import { printFields, printLine } from "../output.js";
import { faultInHook, switchedOff } from "./doctor.js";
import { ownCommand, readSettings, replaceFile, textFor, withHook, withoutHook } from "./host-settings.js";
import { copyPack, localFolders } from "./pack.js";

export interface InstallFlags {
  readonly url?: string;
  readonly tokenFile?: string;
  readonly wait: number;
}

/** A settings file before and after an install, so that an uninstall can put back the very same bytes. */
interface Undo {
  readonly before?: string;
  readonly after: string;
}

function undoFile(host: HostName): string {
  return join(localFolders().state, `${host}.undo.json`);
}

function readUndo(host: HostName): Undo | undefined {
  try {
    return JSON.parse(readFileSync(undoFile(host), "utf8")) as Undo;
  } catch {
    return undefined;
  }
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
  const earlier = readUndo(host);
  if (ownCommand(file.settings, host) === undefined)
    replaceFile(undoFile(host), JSON.stringify({ before: file.text, after }));
  else if (earlier && earlier.after === file.text)
    replaceFile(undoFile(host), JSON.stringify({ ...earlier, after }));
  replaceFile(file.path, after);

  printLine(`The hook is installed for ${host}. It was tried, and blocked a read of .env.`);
  printFields([
    ["  settings", file.path],
    ["  service", url],
    ["  policy", local?.policies],
    ["  trail", local && join(local.state, "audit")],
    ...setAside.map((path) => ["  set aside", path] as const),
  ]);
  printLine(`Start the agent again to load it. ${switchedOff(host, file) ?? HOSTS[host].caution}`);
}

export async function uninstall(host: HostName): Promise<void> {
  const file = readSettings(host);
  const undo = readUndo(host);
  const isInstalled = ownCommand(file.settings, host) !== undefined;
  if (undo === undefined || undo.after !== file.text) {
    if (isInstalled) replaceFile(file.path, textFor(withoutHook(file.settings, host), file));
  } else if (undo.before === undefined) {
    rmSync(file.path);
    if (readdirSync(dirname(file.path)).length === 0) rmdirSync(dirname(file.path));
  } else {
    replaceFile(file.path, undo.before);
  }
  rmSync(undoFile(host), { force: true });
  printLine(
    isInstalled ? `The hook is removed from ${file.path}.` : `There is no failshut hook in ${file.path}.`,
  );

  // Another host's next call starts it again.
  const { policies, state } = localFolders();
  if (existsSync(state)) await stopLocally(state);
  if (existsSync(policies)) printLine(`Your policy stays in ${policies}, and the trail in ${state}.`);
}
