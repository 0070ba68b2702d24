import { setTimeout as sleep } from "node:timers/promises";
import { expect, test, vi } from "vitest";
import type { Resources } from "../../src/engine/resources.js";
import { READING_LASTS_MS } from "../../src/state/emergencies.js";
import { StoreError } from "../../src/state/index.js";
import { answers, checkService } from "../support/check-service.js";
import { until } from "../support/redis.js";
import { ask, codeOf } from "../support/requests.js";
import { startService } from "../support/service.js";

const policy = `
failshut: 1
emergencies:
  halt: {roles: [admin], actions: [verify, read], maxDuration: 1h}
  watch: {roles: [admin], actions: [pay], maxDuration: 1h}
actions:
  verify: {labels: [verified]}
  send: {}
  read: {}
  pay: {}
rules:
  - {id: usual, effect: allow, actions: [verify, read, pay]}
  - {id: once-verified, effect: allow, actions: [send], when: '"verified" in session.labels'}
  - {id: halted, effect: deny, actions: [verify, read], when: 'emergency("halt")'}
  - {id: watched, effect: require_approval, actions: [pay], when: 'emergency("watch")'}
`;

/** A service in which `meanwhile` happens once the first allow's line has been written, and before the reply. */
async function start(meanwhile: (rig: any) => unknown) {
  let resources!: Resources;
  let happening: Promise<unknown> | undefined;
  const service = await startService({ policy, adapt: (opened) => (resources = opened) });
  const emergency = (name: string) =>
    service.post(`/emergencies/${name}/start`, { reason: "Now." }, { as: "admin" });
  const write = resources.trail!.write.bind(resources.trail);
  vi.spyOn(resources.trail!, "write").mockImplementation(async (event: any) => {
    await write(event);
    if (event.outcome === "allow")
      await (happening ??= Promise.resolve(meanwhile({ ...resources, emergency })));
  });
  const batch = async (requests: object[]) =>
    (await service.post("/decide/batch", { requests })).json.decisions;
  return { ...service, batch };
}

test("an allow goes with the one before it in its batch, whose label it rests on", async () => {
  const { batch } = await start(({ emergency }) => emergency("halt"));
  const decisions = await batch(["verify", "send"].map((action) => ask(action, {}, { session: "s" })));
  expect(decisions.map(({ outcome }: any) => outcome)).toEqual(["deny", "indeterminate"]);
});

test("an emergency that calls for an approval takes back an allow that had none", async () => {
  const { decide } = await start(({ emergency }) => emergency("watch"));
  expect((await decide(ask("pay"))).outcome).toBe("indeterminate");
  expect(codeOf(await decide(ask("pay")))).toBe("approval_required");
});

test("an allow that has waited is not sent if the emergencies cannot be read again", async () => {
  const { decide } = await start(async ({ emergency, store }) => {
    await emergency("watch");
    vi.spyOn(store, "read").mockRejectedValue(new StoreError("Redis is away."));
  });
  expect(codeOf(await decide(ask("read")))).toBe("store_unavailable");
});

test("an allow whose caller hangs up while its line is written gives its key back", async () => {
  const hangUp = new AbortController();
  const { url, decide, trail } = await start(({ emergency }) => (hangUp.abort(), emergency("halt")));
  const payment = ask("pay", {}, { runKey: "k" });
  const headers = { "content-type": "application/json", "failshut-timeout-ms": "20000" };
  const sending = fetch(`${url}/decide`, {
    method: "POST",
    headers,
    body: JSON.stringify(payment),
    signal: hangUp.signal,
  });
  await expect(sending).rejects.toThrow("aborted");
  await until(
    "it is released",
    async () => (await trail()).some(({ change }) => change === "released"),
    5000,
  );
  expect(codeOf(await decide(payment))).toBe("allowed");
});

test("an allow that is late before its line is written never appears on the trail", async () => {
  const service = await startService({
    policy,
    adapt(resources) {
      const commit = resources.store.commit.bind(resources.store);
      vi.spyOn(resources.store, "commit").mockImplementation(async (operations, deadline) => {
        const result = await commit(operations, deadline);
        if (operations.stamp && deadline - performance.now() < 800) await sleep(900);
        return result;
      });
      return resources;
    },
  });
  const decision = await service.decide(ask("pay", {}, { runKey: "k" }), {
    headers: { "failshut-timeout-ms": "800" },
  });
  const outcomes = async () =>
    (await service.trail()).filter(({ id }) => id === decision.id).map(({ outcome }) => outcome);
  await expect.poll(outcomes).toEqual(["indeterminate"]);
});

test("no allow of a batch is sent unless every line of it was written", async () => {
  const service = await startService({
    policy,
    adapt(resources) {
      const write = resources.trail!.write.bind(resources.trail);
      resources.trail!.write = (event: any) =>
        event.requestId === "lost" ? Promise.reject(new Error("Full.")) : write(event);
      return resources;
    },
  });
  const requests = ["kept", "lost"].map((requestId) => ask("read", {}, { requestId }));
  const { decisions } = (await service.post("/decide/batch", { requests })).json;
  expect(decisions.map(codeOf)).toEqual(["audit_unavailable", "audit_unavailable"]);
});

test("while the trail is down, nothing is taken for an allow that could not be sent", async () => {
  let resources!: Resources;
  const { decide } = await startService({ policy, adapt: (opened) => (resources = opened) });
  vi.spyOn(resources.trail!, "healthy", "get").mockReturnValue(false);
  const commit = vi.spyOn(resources.store, "commit");
  expect(codeOf(await decide(ask("pay", {}, { runKey: "k" })))).toBe("audit_unavailable");
  expect(commit).not.toHaveBeenCalled();
});

test("a label that is added while a decision waits for a check is seen, though that decision writes nothing", async () => {
  let answer: (() => void) | undefined;
  const check = await checkService((...call) => (answer = () => answers({ score: 0 })(...call)));
  const { decide } = await startService({
    policy: `
failshut: 1
checks: {slow: {kind: http, url: "${check.url}", timeout: 10s}}
actions: {browse: {labels: [untrusted]}, post: {args: {properties: {text: {type: string}}}}}
rules:
  - {id: all, effect: allow, actions: ["*"]}
  - {id: unsafe, effect: deny, actions: [post], when: 'checks.slow.found || "untrusted" in session.labels'}`,
  });
  const posting = decide(ask("post", { text: "hello" }, { session: "s" }));
  await until("the check is asked", () => answer);
  await decide(ask("browse", {}, { session: "s" }));
  await sleep(READING_LASTS_MS);
  answer!();
  expect(codeOf(await posting)).toBe("denied_by_rule");
});
