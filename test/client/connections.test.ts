import { subscribe, unsubscribe } from "node:diagnostics_channel";
import { setFlagsFromString } from "node:v8";
import { runInNewContext } from "node:vm";
import { expect, onTestFinished, test, vi } from "vitest";
import { REQUEST, standIn, verdict } from "./stand-in.js";

setFlagsFromString("--expose-gc");
const collectGarbage = runInNewContext("gc");

test("a client does not hold on to connections that have ended", async () => {
  const sockets: WeakRef<object>[] = [];
  const watch = ({ socket }: any) => void sockets.push(new WeakRef(socket));
  subscribe("net.client.socket", watch);
  onTestFinished(() => void unsubscribe("net.client.socket", watch));

  const { gate } = await standIn({ decide: ({ response }) => response.destroy() });
  for (let call = 0; call < 50; call++) expect((await gate.decide(REQUEST)).reason.code).toBe("unreachable");
  expect(sockets.length).toBeGreaterThanOrEqual(50);
  await vi.waitFor(() => {
    collectGarbage();
    expect(sockets.filter((socket) => socket.deref()).length).toBeLessThan(5);
  }, 10_000);
});

test("a client stops adding to a flood, and goes back to normal when the service does", async () => {
  let flooded = true;
  const { gate, seen } = await standIn({
    decide: ({ decide }) => (flooded ? decide(verdict("indeterminate", "overloaded"), 503) : decide()),
  });
  const action = vi.fn();
  const results = [];
  for (let call = 0; call < 500; call++) results.push((await gate.guard(REQUEST, action)).decision);
  expect(results.at(-1)).toMatchObject({ reason: { code: "overloaded" }, retryAfterMs: 1000 });
  expect(seen.decide.length).toBeLessThan(100);
  expect(action).not.toHaveBeenCalled();

  flooded = false;
  await vi.waitUntil(async () => (await gate.decide(REQUEST)).outcome === "allow", 10_000);
  await Promise.all(Array.from({ length: 100 }, () => gate.guard(REQUEST, action)));
  expect(action).toHaveBeenCalledTimes(100);
});

test("a request that has spent most of its time waiting for a connection is not sent", async () => {
  const held: (() => void)[] = [];
  const { gate, seen } = await standIn({ decide: ({ decide }) => held.push(decide) }, { timeoutMs: 4000 });
  const decisions = Promise.all(Array.from({ length: 130 }, () => gate.decide(REQUEST)));
  await new Promise((resolve) => setTimeout(resolve, 3100));
  for (const answer of held.slice(0, 2)) answer();
  expect((await decisions).slice(128).map(({ reason }) => reason.code)).toEqual(["overloaded", "overloaded"]);
  expect(seen.decide).toHaveLength(128);
});
