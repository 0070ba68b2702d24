import { readFile, stat } from "node:fs/promises";
import { setTimeout as delay } from "node:timers/promises";

const POLL_MS = 200;
export const MAX_FILE_BYTES = 1024 * 1024;

const utf8 = new TextDecoder("utf-8", { fatal: true });

/** The text of a file of settings. `kind` is what a rejection calls it. */
export async function readSettingsFile(kind: string, path: string): Promise<string> {
  try {
    if ((await stat(path)).size > MAX_FILE_BYTES) throw new Error("it is larger than 1 MiB");
    return utf8.decode(await readFile(path));
  } catch (error) {
    const { code, message } = error as NodeJS.ErrnoException;
    const cause = code === "ENOENT" ? "there is no such file" : message;
    throw new Error(`The ${kind} ${path} cannot be read: ${cause}.`, { cause: error });
  }
}

export interface Follower {
  readonly read: () => Promise<string>;
  /** Rejects, and changes nothing, if the text is broken. */
  readonly apply: (text: string) => Promise<void>;
  /** Hears of each change, with the cause if it did not load. */
  readonly onReload: (cause: string | undefined) => void;
  readonly signal: AbortSignal;
}

/**
 * Applies each change to a file that now holds `initial`. It compares content, because times and file events miss a
 * swapped link or a copy that keeps its date. Never rejects.
 */
export async function followFile(
  initial: string,
  { read, apply, onReload, signal }: Follower,
): Promise<void> {
  let handled = initial;
  let previous = initial;
  for (;;) {
    await delay(POLL_MS, undefined, { ref: false });
    const reading = await read().catch((error: unknown) => error as Error);
    if (signal.aborted) return;
    const current = String(reading);
    // A half-written file can be valid and lack its last lines, so it must read the same twice.
    if (current === previous && current !== handled) {
      handled = current;
      const failure =
        reading instanceof Error ? reading : await apply(reading).catch((error: Error) => error);
      if (signal.aborted) return;
      try {
        onReload(failure?.message);
      } catch {
        // A listener that fails must not stop later changes.
      }
    }
    previous = current;
  }
}
