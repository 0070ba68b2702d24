import { once } from "node:events";
import { describe, expect, test } from "vitest";
import { z } from "zod";
import { createPermitVerifier } from "../../../src/permit/index.js";
import { ai } from "./hosts/ai.js";
import { fastify } from "./hosts/fastify.js";
import type { Call, Host } from "./hosts/host.js";
import { langchain } from "./hosts/langchain.js";
import { openaiAgents } from "./hosts/openai-agents.js";
import { EMAIL, embedded, eventually, openShop, overHttp, refundOf } from "./shop.js";

const AGENTS: [string, Host][] = [
  ["LangChain", langchain(false)],
  ["LangChain, streamed", langchain(true)],
  ["the AI SDK", ai(false)],
  ["the AI SDK, streamed", ai(true)],
  ["OpenAI Agents", openaiAgents(false)],
  ["OpenAI Agents, streamed", openaiAgents(true)],
];
const HOSTS: [string, Host][] = [...AGENTS, ["Fastify", fastify]];

const WAIT = { waitForApprovalMs: 25_000 };
const LOOKUP = z.object({ strict: z.boolean() });
const lookupOf = (strict: boolean): Call => ({ id: "call_1", name: "lookup", args: { strict } });
const explode = () => {
  throw new Error("internal detail");
};

const overBoth = (hosts: [string, Host][]) =>
  hosts.flatMap(([name, host]) => [
    [`${name}, over HTTP`, host, overHttp] as const,
    [`${name}, embedded`, host, embedded] as const,
  ]);

describe.each(overBoth(HOSTS))("%s", (_name, host, connect) => {
  test("an allow runs the tool once, with its own defaults checked and no unread one added, on one decision", async () => {
    const { refund, options, body, list, service } = await openShop(connect);
    const { told } = await host([refund], options, [refundOf(25)]);
    expect(body.mock.calls.map(([args]) => args)).toEqual([{ amount: 25, currency: "EUR", note: "" }]);
    expect(told).toEqual({ call_1: "Refunded 25." });
    expect(await list("runs", "completed")).toMatchObject([{ runKey: "call_1" }]);
    expect((await service.trail()).filter(({ outcome }) => outcome)).toHaveLength(1);
  });

  test("the tool gets the redacted arguments", async () => {
    const { refund, options, body } = await openShop(connect);
    await host([refund], options, [{ ...refundOf(25), args: { amount: 25, note: `Write to ${EMAIL}` } }]);
    expect(body).toHaveBeenCalledOnce();
    expect(body.mock.calls[0]?.[0].note).toMatch(/^Write to [^@]+$/);
  });

  test("the tool gets a permit for its arguments, which the model does not see", async () => {
    const { refund, options, body, keys } = await openShop(connect);
    const { verify } = createPermitVerifier({ audience: "bank", keys: await keys() });
    body.mockImplementation(
      async (args, _signal, permit) => (await verify(permit, { action: "refund", args })).aud,
    );
    const call = { ...refundOf(25), args: { amount: 25, note: `Write to ${EMAIL}` } };
    const { told, shown } = await host([refund], { ...options, audience: "bank" }, [call]);
    expect(told).toEqual({ call_1: "bank" });
    expect(shown).not.toContain(body.mock.calls[0]?.[2]);
  });

  test("the user's token goes with the request, and the model does not see it", async () => {
    const { refund, options, body, results } = await openShop(connect);
    const { shown } = await host([refund], { ...options, userToken: async () => "made.up.token" }, [
      refundOf(25),
    ]);
    expect(body).not.toHaveBeenCalled();
    expect(results).toMatchObject([{ decision: { reason: { code: "invalid_user_token" } } }]);
    expect(shown).not.toContain("made.up.token");
  });

  test("a deny runs nothing and gives away no rule", async () => {
    const { refund, options, body } = await openShop(connect);
    const { told, shown } = await host([refund], options, [refundOf(20_000)]);
    expect(body).not.toHaveBeenCalled();
    expect(told.call_1).toContain("was denied and did not run");
    expect(shown).not.toMatch(/secret-ceiling|> 9876|fix your mistakes/);
  });

  test("a pending approval runs nothing", async () => {
    const { refund, options, body, approvals } = await openShop(connect);
    const { told } = await host([refund], { ...options, pause: false }, [refundOf(500)]);
    expect(body).not.toHaveBeenCalled();
    expect(told.call_1).toContain("is waiting for approval and has not run");
    expect(approvals).toHaveLength(1);
  });

  test("a missing argument that only the policy requires runs nothing", async () => {
    const { refund, options, body } = await openShop(connect);
    const lax = { ...refund, schema: z.object({ amount: z.number() }) };
    const { told } = await host([lax], options, [refundOf(25)]);
    expect(body).not.toHaveBeenCalled();
    expect(told.call_1).toMatch(/denied.*currency/);
  });

  test("a missing argument that the tool requires runs nothing, and asks nothing", async () => {
    const { refund, options, body, results } = await openShop(connect);
    const { told } = await host([refund], options, [{ ...refundOf(25), args: {} }]);
    expect(body).not.toHaveBeenCalled();
    expect(told.call_1).toMatch(/error|invalid/i);
    expect(results).toEqual([]);
  });

  test.each(["subject", "resource"])(
    "a throw in `%s` runs nothing, and only the host sees its text",
    async (part) => {
      const { refund, options, body, results } = await openShop(connect);
      const { told } = await host([refund], { ...options, [part]: explode }, [refundOf(25)]);
      expect(body).not.toHaveBeenCalled();
      expect(told.call_1).toContain("could not be checked and did not run");
      expect(told.call_1).not.toContain("internal detail");
      expect(results).toMatchObject([{ status: "indeterminate", error: { message: "internal detail" } }]);
    },
  );

  test("a throw inside the gate runs nothing", async () => {
    const { refund, options, body, throwingGate } = await openShop(connect);
    const gate = await throwingGate();
    const { told, shown } = await host([refund], { ...options, gate, onResult: explode }, [refundOf(25)]);
    expect(body).not.toHaveBeenCalled();
    expect(told.call_1).toContain("could not be checked and did not run");
    expect(shown).not.toContain("internal detail");
  });

  test("a dead service runs nothing", async () => {
    const { refund, options, body, fragileGate } = await openShop(connect);
    const { outage, gate } = await fragileGate();
    outage.refuse();
    const { told } = await host([refund], { ...options, gate }, [refundOf(25)]);
    expect(body).not.toHaveBeenCalled();
    expect(told.call_1).toContain("could not be checked and did not run");
  });

  test("a slow service runs nothing", async () => {
    const { refund, options, body, fragileGate } = await openShop(connect);
    const { outage, gate, whenLate } = await fragileGate(100);
    outage.hold();
    const { told } = await host([refund], { ...options, gate }, [refundOf(25)]);
    outage.resume();
    await gate.close();
    expect(body).not.toHaveBeenCalled();
    expect(told.call_1).toContain(whenLate);
  });

  test("a fallback stands in during an outage, and never for a deny", async () => {
    const { refund, options, body, fragileGate } = await openShop(connect);
    const { outage, gate } = await fragileGate();
    const degraded = { ...options, gate, fallbacks: { refund: { value: "Try the desk." } } };
    expect((await host([refund], degraded, [refundOf(20_000)])).told.call_1).toContain("denied");
    outage.refuse();
    expect((await host([refund], degraded, [refundOf(25)])).told.call_1).toBe("Try the desk.");
    expect(body).not.toHaveBeenCalled();
  });

  test("an abort while waiting runs nothing, though the approval comes", async () => {
    const { refund, options, body, approvals, results, service, list } = await openShop(connect);
    const abort = new AbortController();
    const turn = host([refund], { ...options, ...WAIT }, [refundOf(500)], abort.signal).catch(() => {});
    await eventually(() => expect(approvals).toHaveLength(1));
    abort.abort();
    await eventually(() => expect(results).toMatchObject([{ decision: { reason: { code: "aborted" } } }]));
    await service.vote("approve", approvals[0]!);
    await turn;
    expect(await list("approvals", "approved")).toHaveLength(1);
    expect(body).not.toHaveBeenCalled();
  });

  test("parallel calls wait for separate approvals", async () => {
    const { refund, options, body, approvals, service, list } = await openShop(connect);
    const turn = host([refund], { ...options, ...WAIT }, [refundOf(500, "a"), refundOf(600, "b")]);
    await eventually(() => expect(new Set(approvals).size).toBe(2));
    const idOf = async (amount: number) =>
      (await list("approvals", "pending")).find((approval: any) =>
        JSON.stringify(approval).includes(`"amount":${amount}`),
      ).id;
    await service.vote("approve", await idOf(600));
    await eventually(() => expect(body).toHaveBeenCalled());
    await service.vote("reject", await idOf(500));
    const { told } = await turn;
    expect(body.mock.calls.map(([{ amount }]) => amount)).toEqual([600]);
    expect(told).toEqual({ a: expect.stringContaining("rejected"), b: "Refunded 600." });
  });

  test("of two cancelled siblings, the dispatched one may have happened and the other did not run", async () => {
    const { refund, options, body, approvals, results, list } = await openShop(connect);
    body.mockImplementation((_args, signal) => once(signal!, "abort").then(() => signal!.throwIfAborted()));
    const abort = new AbortController();
    const calls = [refundOf(25, "started"), refundOf(500, "waiting")];
    const turn = host([refund], { ...options, ...WAIT }, calls, abort.signal).catch(() => {});
    await eventually(() => expect([body.mock.calls.length, approvals.length]).toEqual([1, 1]));
    abort.abort();
    await turn;
    await eventually(async () => {
      expect(results.map(({ status }) => status as string).sort()).toEqual([
        "indeterminate",
        "outcome_unknown",
      ]);
      expect(await list("runs", "outcome_unknown")).toMatchObject([{ runKey: "started" }]);
    });
    const { told } = await host([refund], options, [refundOf(25, "retry")]);
    expect(told.retry).toContain("may have happened. Do not repeat it.");
    expect(body).toHaveBeenCalledOnce();
  });

  test("a call id runs once", async () => {
    const { refund, options, body } = await openShop(connect);
    await host([refund], options, [refundOf(25)]);
    const { told } = await host([refund], options, [refundOf(25)]);
    expect(body).toHaveBeenCalledOnce();
    expect(told.call_1).toContain("an earlier attempt completed");
  });

  test("a call counts once in its session", async () => {
    const { options, body } = await openShop(connect);
    const tools = [{ name: "once", schema: z.object({}), body }];
    for (const id of ["a", "b"])
      await host(tools, { ...options, session: "chat" }, [{ id, name: "once", args: {} }]);
    expect(body).toHaveBeenCalledOnce();
  });

  test("a tool that throws leaves its run unknown", async () => {
    const { refund, options, body, list } = await openShop(connect);
    body.mockImplementation(explode);
    await host([refund], options, [refundOf(25)]);
    expect(await list("runs", "outcome_unknown")).toHaveLength(1);
  });

  describe.each([
    ["a result", undefined],
    ["a stream", ["First part, ", `then ${EMAIL.slice(0, 7)}`, `${EMAIL.slice(7)}, `]],
  ])("%s under result rules", (_kind, progress) => {
    const lookup = { name: "lookup", schema: LOOKUP, progress, body: () => `Last part: ${EMAIL}` };

    test("is withheld whole", async () => {
      const { options } = await openShop(connect);
      const { told, shown } = await host([lookup], options, [lookupOf(true)]);
      expect(told.call_1).toContain("Its result is withheld by policy.");
      expect(shown).not.toMatch(/First part|Last part|kept\.|customer\.example/);
    });

    test("is shown and stored only as it was released", async () => {
      const { options } = await openShop(connect);
      const { told, shown } = await host([lookup], options, [lookupOf(false)]);
      expect(told.call_1).toMatch(/Last part: [^@]+$/);
      expect(shown).toContain("Last part");
      expect(shown).not.toMatch(/kept\.|customer\.example/);
    });

    test("is withheld when the service dies before it is checked", async () => {
      const { options, fragileGate } = await openShop(connect);
      const { outage, gate } = await fragileGate();
      const dying = { ...lookup, body: () => (outage.refuse(), "Last part") };
      const { told, shown } = await host([dying], { ...options, gate }, [lookupOf(false)]);
      expect(told.call_1).toContain("withheld because it could not be checked");
      expect(shown).not.toMatch(/First part|Last part/);
    });

    test("does not get out in an error", async () => {
      const { options } = await openShop(connect);
      const failing = { ...lookup, body: () => Promise.reject(new Error(`No order for ${EMAIL}`)) };
      const { told, shown } = await host([failing], options, [lookupOf(false)]);
      expect(told.call_1).toMatch(/No order for|The action failed/);
      expect(shown).not.toMatch(/First part|kept\.|customer\.example/);
    });
  });
});

describe.each(overBoth(AGENTS))("%s", (_name, host, connect) => {
  test("a tool that throws is not to be repeated, and the model hears nothing else", async () => {
    const { refund, options, body } = await openShop(connect);
    body.mockImplementation(explode);
    const { told } = await host([refund], options, [refundOf(25)]);
    expect(told.call_1).toMatch(
      /^(GuardError: )?The action was started and may have happened. Do not repeat it.$/,
    );
  });

  test("a call that is cancelled after an early allow may have happened", async () => {
    const { refund, options, body, list } = await openShop(connect);
    const abort = new AbortController();
    body.mockImplementation((_args, signal) => (abort.abort(), signal!.throwIfAborted()));
    await host([refund], options, [refundOf(25)], abort.signal).catch(() => {});
    await eventually(async () => expect(await list("runs", "outcome_unknown")).toHaveLength(1));
    expect(body).toHaveBeenCalledOnce();
  });

  test("a pending approval pauses the framework, and the call runs once after the vote", async () => {
    const { refund, options, body, approvals, service } = await openShop(connect);
    const turn = await host([refund], options, [refundOf(500)]);
    expect(turn).toMatchObject({ paused: ["call_1"], told: {} });
    expect(body).not.toHaveBeenCalled();
    await service.vote("approve", approvals[0]!);
    expect((await turn.resume()).told).toEqual({ call_1: "Refunded 500." });
    expect(body).toHaveBeenCalledOnce();
  });

  test("the framework's own approval runs nothing", async () => {
    const { refund, options, body } = await openShop(connect);
    const { told, paused } = await (await host([refund], options, [refundOf(500)])).resume();
    expect(body).not.toHaveBeenCalled();
    // LangGraph can pause again. The others cannot, and tell the model.
    expect(told.call_1 ?? paused.join()).toMatch(/^call_1$|is waiting for approval/);
  });

  test("paused calls have separate approvals, and their sibling runs once", async () => {
    const { refund, options, body, approvals, service } = await openShop(connect);
    const turn = await host([refund], options, [refundOf(500, "a"), refundOf(600, "b"), refundOf(25, "c")]);
    expect(turn.paused.sort()).toEqual(["a", "b"]);
    expect(new Set(approvals).size).toBe(2);
    await service.vote("approve", approvals[0]!);
    await turn.resume();
    expect(body.mock.calls.map(([{ amount }]) => amount)).toEqual([25, expect.toBeOneOf([500, 600])]);
  });
});
