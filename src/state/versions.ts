import { type Static, type TObject, Type } from "@sinclair/typebox";
import { fingerprint } from "../protocol/digest.js";
import { DAY } from "../protocol/duration.js";
import { quoted } from "../protocol/printable.js";
import { Refusal } from "../protocol/refusal.js";
import { timestamp } from "../protocol/timestamp.js";
import { PolicyFile, Version } from "../protocol/version.js";
import { FOR_GOOD_MS, type Held, RecordKind } from "./record-kind.js";
import { revise } from "./revise.js";
import type { Operation, Store } from "./store/store.js";

const MAX_VERSIONS = 1000;
const MAX_HISTORY = 100;
const FLOOR_KEPT_MS = 90 * DAY;
const CURRENT = "current";

const ReleaseRecord = Type.Object({
  active: Type.Optional(Type.String()),
  shadow: Type.Optional(Type.String()),
  /** The versions that were active before, the latest last. */
  history: Type.Array(Type.String()),
});
export type ReleaseRecord = Static<typeof ReleaseRecord>;

/** The bundle and the floor that a `policyVersion` stands for. */
const JoinedRecord = Type.Object({
  policyVersion: Type.String(),
  version: Type.String(),
  floor: Type.String(),
});
type JoinedRecord = Static<typeof JoinedRecord>;

const Files = Type.Object({ files: Type.Array(PolicyFile) });

const RELEASE = new RecordKind("release", ReleaseRecord, 1);
const VERSION = new RecordKind("version", Version, MAX_VERSIONS);
/** Apart from the version, so that a listing does not carry every file. */
const BUNDLE = new RecordKind("bundle", Files, MAX_VERSIONS);
const FLOOR = new RecordKind("floor", Files, MAX_VERSIONS);
const JOINED = new RecordKind("joined", JoinedRecord, 10 * MAX_VERSIONS);

/** Published bundles, which never change, and the one record that says which of them are in use. */
export class VersionRecords {
  private readonly store: Store;

  constructor(store: Store) {
    this.store = store;
  }

  async release(deadline: number): Promise<ReleaseRecord & { revision: string | undefined }> {
    const [stored] = (await this.store.read([RELEASE.key(CURRENT)], deadline)).records;
    return { ...releaseOf(RELEASE.open(stored)), revision: stored?.revision };
  }

  /** The newest first. */
  async list(deadline: number): Promise<Version[]> {
    return (await this.all(VERSION, deadline)).map(
      ({ version, publishedAt, publishedBy, comment, actions, rules }) => ({
        version,
        publishedAt,
        publishedBy,
        comment,
        actions,
        rules,
      }),
    );
  }

  async files(version: string, deadline: number): Promise<PolicyFile[]> {
    const bundle = BUNDLE.open((await this.store.read([BUNDLE.key(version)], deadline)).records[0]);
    if (bundle === undefined) throw noSuchVersion(version);
    return bundle.value.files;
  }

  /** Publishing the same content again changes nothing. */
  async publish(version: Omit<Version, "publishedAt">, files: PolicyFile[], deadline: number): Promise<void> {
    const id = version.version;
    return revise(this.store, deadline, async () => {
      const { records, now } = await this.store.read([VERSION.key(id)], deadline);
      if (records[0]) return { answer: undefined };
      if ((await this.store.count({ list: VERSION.quota.list }, deadline)) >= MAX_VERSIONS) {
        throw new Refusal(
          "conflict",
          `The store holds ${MAX_VERSIONS} versions. Delete some that are not needed.`,
        );
      }
      const placement = { previous: undefined, keepMs: FOR_GOOD_MS };
      const described = VERSION.put(id, { ...version, publishedAt: timestamp(now) }, placement);
      return { answer: undefined, commit: { operations: [described, BUNDLE.put(id, { files }, placement)] } };
    });
  }

  /** The pairs of a bundle and a floor that some replica has enforced of late. */
  joined(deadline: number): Promise<JoinedRecord[]> {
    return this.all(JOINED, deadline);
  }

  async floor({ floor, policyVersion }: JoinedRecord, deadline: number): Promise<PolicyFile[]> {
    const held = FLOOR.open((await this.store.read([FLOOR.key(floor)], deadline)).records[0]);
    if (held === undefined) throw noSuchVersion(policyVersion);
    return held.value.files;
  }

  /** Keeps, or keeps for longer, what a `policyVersion` stands for. */
  keepJoined(policyVersion: string, version: string, files: PolicyFile[], deadline: number): Promise<void> {
    const floor = fingerprint(files);
    const keepMs = FLOOR_KEPT_MS;
    return revise(this.store, deadline, async () => {
      const { records } = await this.store.read([JOINED.key(policyVersion), FLOOR.key(floor)], deadline);
      const operations = [
        JOINED.put(
          policyVersion,
          { policyVersion, version, floor },
          { previous: JOINED.open(records[0]), keepMs },
        ),
        FLOOR.put(floor, { files }, { previous: FLOOR.open(records[1]), keepMs }),
      ];
      return { answer: undefined, commit: { operations } };
    });
  }

  /** `change` may refuse by rejecting, and is asked again if another change gets there first. Its `operations` join the commit. */
  changeRelease(
    deadline: number,
    change: (release: ReleaseRecord) => Promise<{ changed: ReleaseRecord; operations?: Operation[] }>,
  ): Promise<ReleaseRecord> {
    return revise(this.store, deadline, async () => {
      const previous = RELEASE.open((await this.store.read([RELEASE.key(CURRENT)], deadline)).records[0]);
      const { changed, operations = [] } = await change(releaseOf(previous));
      const release = { ...changed, history: changed.history.slice(-MAX_HISTORY) };
      const inUse = [release.active, release.shadow].filter((version) => version !== undefined);
      const { records } = await this.store.read(
        inUse.map((version) => VERSION.key(version)),
        deadline,
      );
      const stillPublished = inUse.map((version, index): Operation => {
        const stored = records[index];
        if (stored === undefined) throw noSuchVersion(version);
        return { op: "expect", key: stored.key, revision: stored.revision };
      });
      const put = RELEASE.put(CURRENT, release, { previous, keepMs: FOR_GOOD_MS });
      return { answer: release, commit: { operations: [...stillPublished, ...operations, put] } };
    });
  }

  delete(version: string, deadline: number): Promise<void> {
    return revise(this.store, deadline, async () => {
      const keys = [RELEASE.key(CURRENT), VERSION.key(version), BUNDLE.key(version)];
      const [current, ...published] = (await this.store.read(keys, deadline)).records;
      const previous = RELEASE.open(current);
      const release = releaseOf(previous);
      if (published[0] === undefined) throw noSuchVersion(version);
      if (release.active === version || release.shadow === version) {
        throw new Refusal("conflict", "A version that is active or the shadow cannot be deleted.");
      }
      const history = historyWithout(version, release);
      const operations = [
        RELEASE.put(CURRENT, { ...release, history }, { previous, keepMs: FOR_GOOD_MS }),
        ...published.flatMap((stored): Operation[] => (stored ? [{ op: "delete", previous: stored }] : [])),
      ];
      return { answer: undefined, commit: { operations } };
    });
  }

  private async all<Schema extends TObject>(
    kind: RecordKind<Schema>,
    deadline: number,
  ): Promise<Static<Schema>[]> {
    const values: Static<Schema>[] = [];
    let after: string | undefined;
    do {
      const page = await this.store.page({ list: kind.quota.list, limit: MAX_VERSIONS, after }, deadline);
      values.push(...page.records.map((stored) => kind.open(stored).value));
      after = page.next;
    } while (after !== undefined);
    return values;
  }
}

export function noSuchVersion(version: string): Refusal {
  return new Refusal("not_found", `No version ${quoted(version)} is published.`);
}

/** Its neighbours may be one version, and a rollback from that to itself would succeed and change nothing. */
function historyWithout(version: string, { history, active }: ReleaseRecord): string[] {
  const rest = history.filter((earlier) => earlier !== version);
  return rest.filter((earlier, index) => earlier !== (rest[index + 1] ?? active));
}

function releaseOf(held: Held<ReleaseRecord> | undefined): ReleaseRecord {
  return held ? held.value : { history: [] };
}
