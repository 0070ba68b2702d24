import { expect, test, vi } from "vitest";
import { HOUR } from "../../src/protocol/duration.js";
import { VersionRecords } from "../../src/state/index.js";
import { MemoryStore } from "../../src/state/store/memory-store.js";
import { until } from "../support/redis.js";
import { ask } from "../support/requests.js";
import { onEachStore, startWithClock } from "../support/stores.js";

const MIB = 2 ** 20;
const policy = `
failshut: 1
actions:
  write: {args: {type: object}}
rules:
  - {id: open, effect: allow, actions: [write]}
  - {id: reviewed, effect: require_approval, actions: [write]}
`;

onEachStore((start) => {
  test("a page of large approvals ends after 4 MiB, and the pages still list each once", async () => {
    const service = await start({ policy });
    const proposed: string[] = [];
    for (let n = 0; n < 10; n++)
      proposed.push((await service.decide(ask("write", { n, text: "x".repeat(MIB) }))).approval.id);

    const listed: string[] = [];
    for (let after = ""; after !== undefined;) {
      const { text, json } = await service.get(`/approvals?after=${after}`, { as: "admin" });
      expect(text.length).toBeLessThan(5.1 * MIB);
      listed.push(...json.approvals.map(({ id }) => id));
      after = json.next;
    }
    expect(listed.toSorted()).toEqual(proposed.toSorted());
  });

  test("a long poll reads its approval again only when that has changed", async () => {
    let read;
    const service = await start({
      policy,
      adapt: (resources) => ((read = vi.spyOn(resources.store, "read")), resources),
    });
    const { id } = (await service.decide(ask("write"))).approval;
    read.mockClear();
    expect((await service.get(`/approvals/${id}?waitMs=900`)).json.status).toBe("pending");
    expect(read.mock.calls.length).toBeLessThanOrEqual(2);
  });
});

test("a long poll notices an expiry, which writes nothing", async () => {
  const service = await startWithClock({ policy });
  const { id } = (await service.decide(ask("write"))).approval;
  const read = vi.spyOn(service.store, "read");
  let status;
  void service.get(`/approvals/${id}?waitMs=30000`).then(({ json }) => (status = json.status));
  await until("the poll has begun", () => read.mock.calls.length > 0);
  service.pass(HOUR);
  await expect.poll(() => status, { timeout: 10_000 }).toBe("expired");
});

test("every version is listed, even where they fill more than a page", async () => {
  const versions = new VersionRecords(new MemoryStore());
  const described = { publishedBy: "admin", comment: "\u0001".repeat(2000), actions: 1, rules: 1 };
  for (let n = 0; n < 400; n++) await versions.publish({ ...described, version: `v${n}` }, [], Infinity);
  expect(await versions.list(Infinity)).toHaveLength(400);
});
