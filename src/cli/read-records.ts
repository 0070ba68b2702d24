import { counted, someOf } from "../policy/wording.js";
import { printable } from "../protocol/printable.js";
import type { RequestRecord } from "../recording/format.js";
import { readRecords } from "../recording/reader.js";

const MOST_WARNINGS = 10;
const PROGRESS_EVERY_MS = { terminal: 200, log: 10_000 };

/** Hands over each of a team's records, and tells standard error how that goes. Gives the number of lines skipped. */
export async function forEachRecord(
  target: string,
  team: string,
  visit: (record: RequestRecord) => Promise<void> | void,
): Promise<number> {
  const { stderr } = process;
  const every = PROGRESS_EVERY_MS[stderr.isTTY ? "terminal" : "log"];
  const say = (text: string): void => void stderr.write(stderr.isTTY ? `\r\x1b[K${text}` : text);
  let [read, skipped, shownAt] = [0, 0, performance.now()];
  try {
    const chunks = readRecords(target, {
      team,
      onSkipped(place, why) {
        if (++skipped <= MOST_WARNINGS) say(`${printable(place)}: warning: ${why}, and is skipped\n`);
      },
      onOtherTeams: (teams) =>
        say(`The records of ${someOf(teams)} were left out. --team chooses whose to read.\n`),
      onProgress(share) {
        if (performance.now() - shownAt < every) return;
        shownAt = performance.now();
        say(`${Math.floor(share * 100)}% read, ${counted(read, "record")}${stderr.isTTY ? "" : "\n"}`);
      },
    });
    for await (const records of chunks) {
      for (const record of records) await visit(record);
      read += records.length;
    }
  } finally {
    say(skipped > MOST_WARNINGS ? `warning: ${skipped} lines were skipped in all\n` : "");
  }
  return skipped;
}
