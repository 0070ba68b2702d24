import { DAY, formatDuration, MINUTE } from "../protocol/duration.js";

/** How long each kind of record is kept once its work is done, in milliseconds, under the names of the flags. */
export interface Retention {
  /** From when an approval that was used, rejected, revoked or cancelled would have expired. */
  readonly keepApprovals: number;
  /** From when a run is settled. Its key is a duplicate for this long. */
  readonly keepRuns: number;
  /** From a commit or its report. The receipt of an unsettled run is kept as long as the run. */
  readonly keepReceipts: number;
  /** From a session's last change. */
  readonly keepSessions: number;
}

export const DEFAULT_RETENTION: Retention = {
  keepApprovals: DAY,
  keepRuns: 7 * DAY,
  keepReceipts: 15 * MINUTE,
  keepSessions: 30 * DAY,
};

/** An allow may be on its way for a minute, and cannot be given back without its receipt. */
const SHORTEST_MS = 2 * MINUTE;

/** Fills in the defaults. Throws, naming the setting, for a time that is too short. */
export function retentionOf(given: Partial<Retention>): Retention {
  const retention = { ...DEFAULT_RETENTION };
  for (const name of Object.keys(retention) as (keyof Retention)[]) {
    const ms = given[name] ?? retention[name];
    if (!Number.isSafeInteger(ms) || ms < SHORTEST_MS) {
      const flag = `--keep-${name.slice("keep".length).toLowerCase()}`;
      throw new Error(
        `${flag} must be at least ${formatDuration(SHORTEST_MS)} (as \`${name}\`, in milliseconds).`,
      );
    }
    retention[name] = ms;
  }
  return retention;
}
