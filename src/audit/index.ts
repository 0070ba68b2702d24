import { resolve } from "node:path";
import { createHasher } from "./chain.js";
import type { AuditEvent } from "./events.js";
import { causeOf, FolderSink, OutputSink } from "./sinks.js";
import { Writer } from "./writer.js";

export { readTrail } from "./reader.js";

const DEFAULT_MAX_FILE_BYTES = 64 * 1024 * 1024;

export interface Trail {
  /**
   * Resolves once the line is written, and rejects if that is not certain. Never throws.
   * The events of one event-loop turn share one write and one promise.
   */
  write(event: AuditEvent): Promise<void>;
  /** False from a failed or stalled write until one succeeds, which the trail keeps trying by itself. */
  readonly healthy: boolean;
  /** Writes what is waiting and seals the chain. Never rejects: a failure goes to `onFailure`. */
  close(): Promise<void>;
}

export interface TrailOptions {
  /** A folder, or `-` for standard output. */
  readonly target: string;
  /** Makes the chain an HMAC, which only a holder of the key can write again. */
  readonly key?: string | undefined;
  readonly maxFileBytes?: number | undefined;
  /** How many finished files the folder keeps. Left out, nothing is deleted. */
  readonly keepFiles?: number | undefined;
  /** Called once when an outage begins, and when a file cannot be finished or pruned. */
  readonly onFailure?: ((cause: string) => void) | undefined;
}

/** Begins a chain. Rejects if its first line cannot be written. */
export async function openTrail(options: TrailOptions): Promise<Trail> {
  const { target, maxFileBytes = DEFAULT_MAX_FILE_BYTES, keepFiles } = options;
  if (target === "") throw new Error("The audit trail needs a folder, or `-` for standard output.");
  for (const [name, value] of Object.entries({ maxFileBytes, keepFiles })) {
    if (value !== undefined && !(Number.isSafeInteger(value) && value > 0)) {
      throw new Error(`The audit trail's ${name} must be a whole number above 0.`);
    }
  }
  const hasher = createHasher(options.key);
  const onFailure = (cause: string): void => {
    try {
      options.onFailure?.(cause);
    } catch {
      // The log may be on the same full disk, and there is nowhere else to say so.
    }
  };
  const sink =
    target === "-"
      ? new OutputSink(hasher)
      : new FolderSink({ folder: resolve(target), hasher, maxFileBytes, keepFiles, onFailure });
  try {
    await sink.append([]);
  } catch (error) {
    await sink.close(false);
    const place = target === "-" ? "standard output" : target;
    throw new Error(`The audit trail cannot be written to ${place}: ${causeOf(error)}.`, { cause: error });
  }
  return new Writer(sink, onFailure);
}
