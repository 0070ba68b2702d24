import { Type } from "@sinclair/typebox";
import { DAY } from "../protocol/duration.js";
import { ShadowDifference } from "../protocol/version.js";
import { RecordKind } from "./record-kind.js";
import { revise } from "./revise.js";
import type { Store } from "./store/store.js";

const KEPT_MS = 30 * DAY;
const MOST_READ = 1000;

const COUNTS = new RecordKind("shadow", Type.Object({ differences: Type.Array(ShadowDifference) }), 100_000);

/** Where a shadow has differed. Each process writes its own totals, so a write that is repeated counts nothing twice. */
export class ShadowCounts {
  private readonly store: Store;

  constructor(store: Store) {
    this.store = store;
  }

  /** `pair` names the two versions that were compared. */
  put(pair: string, id: string, differences: ShadowDifference[], deadline: number): Promise<void> {
    return revise(this.store, deadline, async () => {
      const previous = COUNTS.open((await this.store.read([COUNTS.key(id)], deadline)).records[0]);
      const put = COUNTS.put(id, { differences }, { previous, keepMs: KEPT_MS, lists: [listOf(pair)] });
      return { answer: undefined, commit: { operations: [put] } };
    });
  }

  /** Those written last come first. */
  async list(pair: string, except: string | undefined, deadline: number): Promise<ShadowDifference[]> {
    const { records } = await this.store.page({ list: listOf(pair), limit: MOST_READ }, deadline);
    return records
      .filter(({ key }) => except === undefined || key !== COUNTS.key(except))
      .flatMap((stored) => COUNTS.open(stored).value.differences);
  }
}

function listOf(pair: string): string {
  return `shadow:of:${pair}`;
}
