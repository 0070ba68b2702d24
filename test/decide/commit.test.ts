import { describe, expect, onTestFinished, test } from "vitest";
import { createClient } from "../../src/client/index.js";
import { DAY, MINUTE } from "../../src/protocol/duration.js";
import { MemoryStore } from "../../src/state/store/memory-store.js";
import { type Commit, type CommitResult, StoreError } from "../../src/state/store/store.js";
import { ask, codeOf } from "../support/requests.js";
import { startService, tokenOf } from "../support/service.js";

const policy = `
failshut: 1
emergencies:
  waiver: {roles: [admin], actions: [waived], maxDuration: 1h}
actions:
  browse: {labels: [untrusted]}
  verify: {labels: [verified]}
  send: {}
  share: {labels: [shared]}
  pay: {}
  launch: {}
  wire: {}
  waived: {}
  twice: {}
  transfer: {}
rules:
  - {id: open, effect: allow, actions: [browse, verify, send, share, launch, wire, twice, transfer]}
  - {id: tainted, effect: deny, actions: [send, share, wire], when: '"untrusted" in session.labels'}
  - {id: verified, effect: allow, actions: [pay], when: '"verified" in session.labels'}
  - {id: reviewed, effect: require_approval, actions: [launch, wire]}
  - {id: two-people, effect: require_approval, actions: [twice], approval: {quorum: 2}}
  - {id: waived, effect: allow, actions: [waived], when: emergency("waiver")}
limits:
  - {id: many, actions: [send, pay, waived], max: 100, window: 1h}
`;
const credentials = { app: ["caller"], admin: ["admin", "reviewer"], bob: ["reviewer"] };
const inSession = (action: string, rest = {}) => ask(action, {}, { session: "s", ...rest });

/** A store in which something can happen just before the next call of some kind, or to its reply. */
class InterruptedStore extends MemoryStore {
  readonly clock: { skipped: number };
  failovers = 0;
  beforeCommit?: () => unknown;
  afterCommit?: () => unknown;
  beforeReading: Record<string, (() => unknown) | undefined> = {};

  constructor(clock = { skipped: 0 }) {
    super({ now: () => Date.now() + clock.skipped });
    this.clock = clock;
  }

  override async read(keys: readonly string[], deadline: number) {
    const kind = keys[0]?.split(":")[0] ?? "";
    const interruption = this.beforeReading[kind];
    this.beforeReading[kind] = undefined;
    await interruption?.();
    return { ...(await super.read(keys, deadline)), stamp: String(this.failovers) };
  }

  override async commit({ stamp, ...commit }: Commit, deadline: number): Promise<CommitResult> {
    const { beforeCommit, afterCommit } = this;
    this.beforeCommit = this.afterCommit = undefined;
    await beforeCommit?.();
    if (stamp !== undefined && stamp !== String(this.failovers)) return { status: "stale_stamp" };
    const result = await super.commit(commit, deadline);
    await afterCommit?.();
    return result;
  }

  /** Gives a function that puts the record back as it is now, as a store that loses writes would. */
  async remember(kind: string) {
    const [saved] = (await this.page({ list: `${kind}:all`, limit: 1 }, Infinity)).records;
    const { key, body, lists } = saved!;
    return async (edit = (text: string) => text) => {
      const [previous] = (await this.read([key], Infinity)).records;
      const quota = { list: `${kind}:all`, max: Infinity };
      await this.commit(
        { operations: [{ op: "put", key, previous, body: edit(body), lists, quota, keepMs: DAY }] },
        Infinity,
      );
    };
  }
}

async function start() {
  const store = new InterruptedStore();
  const service = await startService({
    policy,
    credentials,
    adapt: (resources) => ({ ...resources, store }),
  });
  const client = createClient({ url: service.url, token: tokenOf("app"), timeoutMs: 20_000 });
  onTestFinished(() => client.close());
  const ran: string[] = [];
  return {
    ...service,
    store,
    ran,
    attempt: async (request) =>
      codeOf((await client.guard(request, () => ran.push(request.action))).decision),
    report: (requestId: string, status: string) =>
      service.post("/runs/report", { requestId, status }, { as: "app" }),
    grant: async (request) => {
      const { id } = (await service.decide(request)).approval;
      await service.vote("approve", id);
      return id;
    },
  };
}

describe("between the reading and the commit", () => {
  test("a failover after the session was read is noticed, though the grant is of the new stamp", async () => {
    const { store, attempt, vote, ran, decide } = await start();
    await decide(inSession("verify"));
    const { id } = (await decide(inSession("wire"))).approval;
    store.beforeReading.approval = () => (store.failovers++, vote("approve", id));
    expect([await attempt(inSession("wire")), ran]).toEqual(["evaluation_error", []]);
  });

  test("a grant that was read from another primary than the session is not used", async () => {
    const { store, attempt, vote, ran, decide } = await start();
    await decide(inSession("verify"));
    const { id } = (await decide(inSession("wire"))).approval;
    store.beforeReading.approval = async () => {
      store.failovers++;
      await vote("approve", id);
      store.beforeCommit = () => store.failovers--;
    };
    expect([await attempt(inSession("wire")), ran]).toEqual(["evaluation_error", []]);
  });

  test.each([
    ["a grant", ask("launch"), "approval_required"],
    ["a session", inSession("pay"), "evaluation_error"],
  ])("a failover voids %s", async (_what, request, code) => {
    const { store, attempt, grant, ran, decide } = await start();
    await grant(ask("launch"));
    await decide(inSession("verify"));
    store.beforeCommit = () => store.failovers++;
    expect([await attempt(request), ran]).toEqual([code, []]);
  });

  test("a grant that runs out is not used", async () => {
    const { store, attempt, grant, ran } = await start();
    await grant(ask("launch"));
    store.beforeCommit = () => (store.clock.skipped += 10 * MINUTE);
    expect([await attempt(ask("launch")), ran]).toEqual(["approval_required", []]);
  });

  test("a grant that is revoked is not used", async () => {
    const { store, attempt, grant, ran, vote } = await start();
    const id = await grant(ask("launch"));
    store.beforeCommit = () => vote("revoke", id);
    expect([await attempt(ask("launch")), ran]).toEqual(["approval_required", []]);
  });

  test.each(["send", "share"])("a label that is added stops %s", async (action) => {
    const { store, attempt, ran, decide } = await start();
    store.beforeCommit = () => decide(inSession("browse"));
    expect([await attempt(inSession(action)), ran]).toEqual(["denied_by_rule", []]);
  });

  test.each(["is ended", "runs out"])("a waiver that %s allows nothing", async (how) => {
    const { store, attempt, ran, post } = await start();
    await post("/emergencies/waiver/start", { reason: "Drill" }, { as: "admin" });
    store.beforeCommit = () =>
      how === "is ended"
        ? post("/emergencies/waiver/end", {}, { as: "admin" })
        : (store.clock.skipped += DAY);
    expect([await attempt(ask("waived")), ran]).toEqual(["no_matching_rule", []]);
  });

  test("an action whose label cannot be added does not run", async () => {
    const { store, attempt, ran } = await start();
    store.beforeReading.session = () => Promise.reject(new StoreError("Away."));
    expect([await attempt(inSession("browse")), ran]).toEqual(["store_unavailable", []]);
  });
});

describe("the label of an action that never ran", () => {
  const loseReply = () => Promise.reject(new StoreError("The reply was lost."));

  test("unlocks nothing if the allow was never sent, even while it is being taken back", async () => {
    const { store, attempt, decide, ran } = await start();
    store.afterCommit = loseReply;
    store.beforeReading.receipt = () => new Promise((resolve) => setTimeout(resolve, 300));
    expect(codeOf(await decide(inSession("verify")))).toBe("store_unavailable");
    expect([await attempt(inSession("pay")), ran]).toEqual(["no_matching_rule", []]);
  });

  test("stays while another allow holds it, and goes with the last", async () => {
    const { store, attempt, decide, report, ran } = await start();
    for (const requestId of ["a", "b"]) await decide(inSession("verify", { requestId }));
    store.afterCommit = loseReply;
    await decide(inSession("verify"));
    await report("a", "not_started");
    await report("a", "not_started");
    expect(await attempt(inSession("pay"))).toBe("allowed");
    await report("b", "not_started");
    expect([await attempt(inSession("pay")), ran]).toEqual(["no_matching_rule", ["pay"]]);
  });

  test("stays if a released replica, which counts no labels, added it too", async () => {
    const { store, attempt, decide, report, ran } = await start();
    await decide(inSession("browse"));
    const rewrite = await store.remember("session");
    await rewrite((body) => JSON.stringify({ ...JSON.parse(body), labelCounts: undefined }));
    await decide(inSession("browse", { requestId: "r" }));
    await report("r", "not_started");
    expect([await attempt(inSession("send")), ran]).toEqual(["denied_by_rule", []]);
  });

  test("is not taken off a later session of the same name", async () => {
    const { store, attempt, decide, report, ran } = await start();
    await decide(inSession("browse", { requestId: "old", runKey: "old" }));
    // The receipt of an unsettled run outlives the session by the run's timeout.
    store.clock.skipped += 30 * DAY + MINUTE;
    await decide(inSession("browse"));
    expect((await report("old", "not_started")).status).toBe(200);
    expect([await attempt(inSession("send")), ran]).toEqual(["denied_by_rule", []]);
  });
});

describe("what is given back", () => {
  test("is not a use of a later grant in the same scope", async () => {
    const { attempt, grant, decide, report, ran } = await start();
    await grant(ask("launch"));
    await decide(ask("launch", undefined, { requestId: "r" }));
    await grant(ask("launch"));
    await attempt(ask("launch"));
    await report("r", "not_started");
    expect([await attempt(ask("launch")), ran]).toEqual(["approval_required", ["launch"]]);
  });

  test("is not a use that the store has lost", async () => {
    const { store, attempt, grant, decide, report } = await start();
    await grant(ask("launch"));
    const restore = await store.remember("approval");
    await decide(ask("launch", undefined, { requestId: "r" }));
    await restore();
    await report("r", "not_started");
    expect([await attempt(ask("launch")), await attempt(ask("launch"))]).toEqual([
      "approved",
      "approval_required",
    ]);
  });

  test("is nothing of an earlier allow with the same `requestId`", async () => {
    const { store, attempt, grant, decide, ran } = await start();
    await grant(ask("launch"));
    await decide(ask("launch", undefined, { requestId: "r" }));
    store.afterCommit = () => Promise.reject(new StoreError("The reply was lost."));
    await decide(ask("transfer", {}, { requestId: "r", runKey: "k" }));
    await new Promise((resolve) => setTimeout(resolve, 100));
    expect([await attempt(ask("launch")), ran]).toEqual(["approval_required", []]);
  });

  test("is not a later run under the same key, after the store has lost writes", async () => {
    const { store, attempt, decide, report, ran } = await start();
    await decide(ask("transfer", {}, { requestId: "first", runKey: "k" }));
    const restore = await store.remember("receipt");
    await report("first", "not_started");
    await decide(ask("transfer", {}, { requestId: "second", runKey: "k" }));
    await restore();
    await report("first", "not_started");
    expect([await attempt(ask("transfer", {}, { runKey: "k" })), ran]).toEqual(["duplicate", []]);
  });

  test("is not the lock of a later run", async () => {
    const { attempt, decide, post, report, ran } = await start();
    const { run } = await decide(ask("transfer", {}, { requestId: "r", runKey: "first" }));
    const resolve = () => post(`/runs/${run.id}/resolve`, { status: "failed" }, { as: "admin" });
    await resolve();
    await decide(ask("transfer", {}, { runKey: "second" }));
    await report("r", "completed");
    expect((await resolve()).status).toBe(200);
    expect([await attempt(ask("transfer", {}, { runKey: "third" })), ran]).toEqual(["duplicate", []]);
  });
});

describe("after a failover", () => {
  test("an earlier vote does not make up a quorum", async () => {
    const { store, attempt, grant, get, vote, ran } = await start();
    const id = await grant(ask("twice"));
    store.failovers++;
    expect((await get(`/approvals/${id}`, { as: "admin" })).json.votes).toEqual([]);
    await vote("approve", id, "bob");
    expect([await attempt(ask("twice")), ran]).toEqual(["approval_required", []]);
  });

  test("a session stays unknown, whatever is added to it", async () => {
    const { store, attempt, decide, ran } = await start();
    await decide(inSession("verify"));
    store.failovers++;
    await decide(inSession("verify"));
    expect([await attempt(inSession("pay")), ran]).toEqual(["evaluation_error", []]);
  });
});

test.each([
  ["in a later format", () => ({ format: 2 }), "store_unavailable"],
  ["of another scope in the same slot", ({ scope }) => ({ scope: `${scope}0` }), "store_unavailable"],
  [
    "whose grant alone has an earlier stamp",
    ({ grant }) => ({ grant: { ...grant, stamp: "x" } }),
    "approval_required",
  ],
])("an approval %s allows nothing", async (_what, change: (record: any) => object, code) => {
  const { store, attempt, grant, ran } = await start();
  await grant(ask("launch"));
  const rewrite = await store.remember("approval");
  await rewrite((body) => JSON.stringify({ ...JSON.parse(body), ...change(JSON.parse(body)) }));
  expect([await attempt(ask("launch")), ran]).toEqual([code, []]);
});
