import { pino } from "pino";
import type { Log } from "../engine/resources.js";

const MAX_BACKLOG_BYTES = 1024 * 1024;

export type { Log };

process.stderr.on("error", () => {});

/** JSON lines on standard error, which leaves standard output to the trail. A log that cannot be written is dropped. */
export function createLog(level: string): Log {
  // Not pino's own destination, which hangs at exit on a full disk.
  const write = (line: string): void => {
    if (process.stderr.writableLength < MAX_BACKLOG_BYTES) process.stderr.write(line);
  };
  const formatters = { level: (label: string) => ({ level: label }) };
  return pino({ level, base: undefined, timestamp: pino.stdTimeFunctions.isoTime, formatters }, { write });
}
