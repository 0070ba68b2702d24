import { readFile, stat } from "node:fs/promises";
import { setTimeout as delay } from "node:timers/promises";
import { callInWorker, WORTH_A_WORKER } from "../protocol/worker.js";
import { type Credential, parseCredentials } from "./credentials.js";

export type ReloadResult = { ok: true } | { ok: false; message: string };

export const MAX_FILE_BYTES = 1024 * 1024;
const POLL_MS = 200;

const utf8 = new TextDecoder("utf-8", { fatal: true });

export async function readCredentialsText(path: string): Promise<string> {
  try {
    if ((await stat(path)).size > MAX_FILE_BYTES) throw new Error("it is larger than 1 MiB");
    return utf8.decode(await readFile(path));
  } catch (error) {
    const { code, message } = error as NodeJS.ErrnoException;
    const cause = code === "ENOENT" ? "there is no such file" : message;
    throw new Error(`The credentials file ${path} cannot be read: ${cause}.`, { cause: error });
  }
}

interface Follower {
  readonly signal: AbortSignal;
  readonly apply: (credentials: Credential[]) => void;
  readonly onReload: (result: ReloadResult) => void;
}

/** Applies the file now, rejecting if it is broken, and again after each change that leaves it valid. */
export async function followCredentials(path: string, follower: Follower): Promise<void> {
  const text = await readCredentialsText(path);
  follower.apply(parseCredentials(text, path));
  void poll(path, text, follower);
}

/** Compares content, because times and file events miss a swapped link or a copy that keeps its date. */
async function poll(path: string, initial: string, { signal, apply, onReload }: Follower): Promise<void> {
  let handled = initial;
  let previous = initial;
  for (;;) {
    await delay(POLL_MS, undefined, { ref: false });
    const reading = await readCredentialsText(path).catch((error: unknown) => error as Error);
    if (signal.aborted) return;
    const current = String(reading);
    // A half-written file can be valid and lack a `subjects` line, so it must read the same twice.
    if (current === previous && current !== handled) {
      handled = current;
      const result = await reload(path, reading, apply);
      if (signal.aborted) return;
      try {
        onReload(result);
      } catch {
        // A listener that fails must not stop later revocations.
      }
    }
    previous = current;
  }
}

async function reload(
  path: string,
  reading: string | Error,
  apply: Follower["apply"],
): Promise<ReloadResult> {
  if (reading instanceof Error) return { ok: false, message: reading.message };
  try {
    apply(
      reading.length > WORTH_A_WORKER
        ? await callInWorker("identity/credentials.js", parseCredentials, reading, path)
        : parseCredentials(reading, path),
    );
    return { ok: true };
  } catch (error) {
    return { ok: false, message: (error as Error).message };
  }
}
