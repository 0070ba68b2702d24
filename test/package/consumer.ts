// A strict program against the installed package, with no framework installed. check.sh compiles and runs it.
import assert from "node:assert/strict";
import { generateKeyPairSync } from "node:crypto";
import { writeFileSync } from "node:fs";
import { createClient, type Decision } from "failshut";
import { createEngine } from "failshut/engine";
import { createPermitVerifier } from "failshut/permit";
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

writeFileSync(
  "permit.pem",
  generateKeyPairSync("ed25519").privateKey.export({ type: "pkcs8", format: "pem" }),
);
const engine = await createEngine({
  policies: "node_modules/failshut/policies/starter",
  permitKey: "permit.pem",
  timeoutMs: 10_000,
});
for (const amount of [30, 50_000])
  await engine.guard({ subject, action: "refund", args: { amount } }, (args) => refunded.push(args.amount));
assert.deepEqual(refunded, [25, 30]);

const verifier = createPermitVerifier({ audience: "payments", keys: engine.permitKeys() });
const paid = await engine.guard(
  { subject, action: "refund", args: { amount: 5 }, audience: "payments" },
  async (args, { permit }) => {
    await assert.rejects(verifier.verify(permit, { action: "refund", args: {} }), { code: "wrong_args" });
    return (await verifier.verify(permit, { action: "refund", args })).sub;
  },
);
assert(paid.status === "completed" && paid.value === subject.id);
await engine.close();

assert.equal(typeof runFaultKit, "function");
for (const path of ["/console", "/openapi.yaml", "/.well-known/jwks.json"])
  assert.equal((await fetch(process.env.FAILSHUT_URL + path)).status, 200);
