// A strict program against the installed package, with no framework installed. check.sh compiles and runs it.
import assert from "node:assert/strict";
import { createClient, type Decision } from "failshut";
import { createEngine } from "failshut/engine";
import { runFaultKit } from "failshut/testing";

const gate = createClient({ timeoutMs: 10_000 });
const subject = { id: "support-bot", properties: { roles: ["support"] } };

const refunded: number[] = [];
for (const amount of [25, 250, 50_000])
  await gate.guard({ subject, action: "refund", args: { amount } }, (args) => refunded.push(args.amount));
assert.deepEqual(refunded, [25]);

const decision: Decision = await gate.decide({ subject, action: "refund", args: { amount: 250 } });
// @ts-expect-error Only an allow has obligations.
assert.equal(decision.obligations, undefined);
assert(decision.outcome === "pending_approval" && decision.approval.id.length > 0);
await gate.close();

const engine = await createEngine({ policies: "node_modules/failshut/policies/starter", timeoutMs: 10_000 });
for (const amount of [30, 50_000])
  await engine.guard({ subject, action: "refund", args: { amount } }, (args) => refunded.push(args.amount));
assert.deepEqual(refunded, [25, 30]);
await engine.close();

assert.equal(typeof runFaultKit, "function");
for (const path of ["/console", "/openapi.yaml"])
  assert.equal((await fetch(process.env.FAILSHUT_URL + path)).status, 200);
