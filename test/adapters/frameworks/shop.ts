import { onTestFinished, vi } from "vitest";
import { z } from "zod";
import { Writer } from "../../../src/audit/writer.js";
import { createClient } from "../../../src/client/index.js";
import { createEngine } from "../../../src/engine/index.js";
import { keyFile } from "../../support/permits.js";
import { startProxy } from "../../support/proxy.js";
import { scratchFolder } from "../../support/scratch.js";
import { eventsIn, startService } from "../../support/service.js";
import type { Call, ToolSpec } from "./hosts/host.js";

export const EMAIL = "kept.back@customer.example";

const POLICY = `
failshut: 1
checks:
  pii: {kind: pii}
actions:
  refund:
    args:
      type: object
      required: [amount, currency]
      properties: {amount: {type: number}, currency: {type: string}, note: {type: string}, unread: {default: true}}
  lookup:
    consequence: none
    args: {type: object, properties: {strict: {type: boolean, default: false}}}
  ping:
    consequence: none
    args: {type: object, additionalProperties: true}
  once:
    args: {type: object, properties: {}}
rules:
  - {id: open, effect: allow, actions: ["*"]}
  - {id: secret-ceiling, effect: deny, actions: [refund], when: args.amount > 9876}
  - {id: large, effect: require_approval, actions: [refund], when: args.amount > 100}
  - {id: clean-notes, effect: redact, actions: [refund], redact: [pii]}
  - {id: clean-results, effect: redact, phase: result, actions: [lookup], redact: [pii]}
  - {id: strict, effect: deny, phase: result, actions: [lookup], when: args.strict && checks.pii.found}
  - {id: first-only, effect: deny, actions: [once], when: session.counts.once > 0}
limits:
  - {id: few-pings, actions: [ping], per: subject.id, max: 2, window: 1h}
`;

export const REFUND = z.object({
  amount: z.number(),
  currency: z.string().default("EUR"),
  note: z.string().default(""),
});

export const refundOf = (amount: number, id = "call_1"): Call => ({ id, name: "refund", args: { amount } });

/** Generous, because tests share a small machine. */
export function openGate(url: string, timeoutMs = 20_000, options = {}) {
  const gate = createClient({ url, timeoutMs, ...options });
  onTestFinished(gate.close);
  return gate;
}

const explode = () => {
  throw new Error("internal detail");
};

/** A real service and a client. Its outages are those of the network between them. */
export async function overHttp() {
  const service = await startService({ policy: POLICY, permitKey: keyFile() });
  return {
    service,
    gate: openGate(service.url),
    keys: async () => (await service.get("/.well-known/jwks.json")).json,
    list: async (what: string, status: string) =>
      (await service.get(`/${what}?status=${status}`, { as: "admin" })).json[what],
    throwingGate: async () => openGate(service.url, undefined, { token: explode, onDecision: explode }),
    fragileGate: async (timeoutMs?: number) => {
      const proxy = await startProxy(Number(new URL(service.url).port));
      onTestFinished(() => proxy.stop());
      const gate = openGate(`http://127.0.0.1:${proxy.port}`, timeoutMs);
      // These run last to first, so the gate can deliver its reports as it closes.
      onTestFinished(() => proxy.resume());
      return { gate, outage: proxy, whenLate: "did not answer in time" };
    },
  };
}

/** An engine in this process. Its outages are those of the disk under its trail. */
export async function embedded() {
  const policies = scratchFolder({ "policy.yaml": POLICY });
  const audit = scratchFolder();
  const permitKey = keyFile();
  async function open(options = {}) {
    const engine = await createEngine({ policies, audit, permitKey, timeoutMs: 20_000, ...options });
    onTestFinished(engine.close);
    return engine;
  }
  const gate = await open();
  const writing = (write: () => Promise<void>) => () =>
    void vi.spyOn(Writer.prototype, "write").mockImplementation(write);
  const resume = () => void vi.restoreAllMocks();
  onTestFinished(resume);
  return {
    service: {
      vote: (vote: "approve" | "reject", id: string) => gate.approvals[vote](id),
      trail: () => eventsIn(audit),
    },
    gate,
    keys: async () => gate.permitKeys(),
    list: async (what: "approvals" | "runs", status: any) =>
      ((await gate[what].list({ status })) as any)[what],
    throwingGate: async () => {
      const engine = await open({ onDecision: explode });
      writing(explode)();
      return engine;
    },
    fragileGate: async (timeoutMs?: number) => ({
      gate: await open(timeoutMs && { timeoutMs }),
      outage: {
        refuse: writing(() => Promise.reject(new Error("The disk is full."))),
        hold: writing(() => new Promise(() => {})),
        resume,
      },
      whenLate: "could not be checked and did not run",
    }),
  };
}

/** A gate, and a refund tool that records its runs. */
export async function openShop(connect: () => Promise<any> = overHttp) {
  const { gate, ...rest }: Awaited<ReturnType<typeof overHttp>> = await connect();
  const body = vi.fn<ToolSpec["body"]>(async ({ amount }) => `Refunded ${amount}.`);
  const results: any[] = [];
  const approvals: string[] = [];
  const options = {
    gate,
    subject: "support-bot",
    onResult: (result: unknown) => results.push(result),
    onPending: ({ approval }: any) => approvals.push(approval.id),
  };
  return { ...rest, options, body, results, approvals, refund: { name: "refund", schema: REFUND, body } };
}

export const eventually = (check: () => unknown) => vi.waitFor(check, { timeout: 20_000, interval: 10 });
