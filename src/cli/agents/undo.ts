// A file before and after an install, so that an uninstall can put back the very same bytes.
import { existsSync, readdirSync, readFileSync, rmdirSync, rmSync } from "node:fs";
import { dirname, join } from "node:path";
import type { HostName } from "../../adapters/hooks/hosts.js";
import { replaceFile } from "./host-settings.js";
import { localFolders } from "./pack.js";

type UndoName = HostName | "codex-trust";

/** A text is undefined if there is no file. */
interface Change {
  readonly before: string | undefined;
  readonly after: string | undefined;
}

export function undoFile(name: UndoName): string {
  return join(localFolders().state, `${name}.undo.json`);
}

export function textOf(path: string): string | undefined {
  return existsSync(path) ? readFileSync(path, "utf8") : undefined;
}

function readUndo(name: UndoName): Change | undefined {
  try {
    return JSON.parse(readFileSync(undoFile(name), "utf8")) as Change;
  } catch {
    return undefined;
  }
}

/** A later change extends the first, unless someone else changed the file between them. */
export function remember(name: UndoName, change: Change, isFirst: boolean): void {
  const earlier = readUndo(name);
  if (isFirst) replaceFile(undoFile(name), JSON.stringify(change));
  else if (earlier && earlier.after === change.before)
    replaceFile(undoFile(name), JSON.stringify({ ...earlier, after: change.after }));
}

/** Puts the file back if nobody has changed it since, and tells whether it did. */
export function restore(name: UndoName, path: string): boolean {
  const undo = readUndo(name);
  const isUntouched = undo?.after !== undefined && undo.after === textOf(path);
  if (isUntouched && undo.before !== undefined) replaceFile(path, undo.before);
  else if (isUntouched) {
    rmSync(path);
    if (readdirSync(dirname(path)).length === 0) rmdirSync(dirname(path));
  }
  rmSync(undoFile(name), { force: true });
  return isUntouched;
}
