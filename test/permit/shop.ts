import Fastify from "fastify";
import { onTestFinished } from "vitest";
import { createPermitVerifier, type PermitVerifierOptions, requirePermit } from "../../src/permit/index.js";
import { keyFile } from "../support/permits.js";
import { ask } from "../support/requests.js";
import { type ServiceOptions, startService } from "../support/service.js";

export const POLICY = `
failshut: 1
checks: {pii: {kind: pii}}
emergencies: {halt: {roles: [admin], actions: [pay], maxDuration: 1h}}
actions:
  pay:
    args:
      type: object
      required: [amount]
      properties: {amount: {type: number}, note: {type: string}, currency: {type: string, default: EUR}}
  look: {consequence: none}
rules:
  - {id: all, effect: allow, actions: ["*"]}
  - {id: euros, effect: deny, actions: [pay], when: args.currency != "EUR"}
  - {id: ceiling, effect: deny, actions: [pay], when: args.amount > 1000}
  - {id: halted, effect: deny, actions: [pay], when: emergency("halt")}
  - {id: review, effect: require_approval, actions: [pay], when: args.amount > 100}
  - {id: strip, effect: redact, actions: [pay], redact: [pii]}
  - {id: strip-results, effect: redact, phase: result, actions: [look], redact: [pii]}
`;

export const PAYMENT = { action: "pay", args: { amount: 5 } };

export const payment = (args: object = PAYMENT.args, rest = {}) =>
  ask("pay", args, { audience: "payments", ...rest });

export async function startSigning(options: ServiceOptions = {}) {
  const service = await startService({ policy: POLICY, permitKey: keyFile(), ...options });
  const permit = async (...given: Parameters<typeof payment>): Promise<string> =>
    (await service.decide(payment(...given))).permit;
  return { ...service, permit };
}

export function openVerifier(options: Partial<PermitVerifierOptions>) {
  const verifier = createPermitVerifier({ audience: "payments", timeoutMs: 20_000, ...options });
  onTestFinished(verifier.close);
  return verifier;
}

/** One replica of a payment service, which notes what it pays in `paid`. */
export async function startPayments(options: Partial<PermitVerifierOptions>, paid: unknown[] = []) {
  const app = Fastify({ forceCloseConnections: true });
  const preHandler = requirePermit(openVerifier(options), { action: "pay" });
  app.post("/pay", { preHandler }, async ({ body, permitClaims }) => (paid.push(body), permitClaims));
  const url = await app.listen({ host: "127.0.0.1", port: 0 });
  onTestFinished(() => app.close());

  /** `paid`, or the status and the code of the refusal. */
  async function pay(permit: string | undefined, args: object = PAYMENT.args, query = "") {
    const headers = { "content-type": "application/json", ...(permit && { "failshut-permit": permit }) };
    const reply = await fetch(`${url}/pay${query}`, { method: "POST", headers, body: JSON.stringify(args) });
    const { code } = (await reply.json()) as { code?: string };
    return reply.ok ? "paid" : `${reply.status} ${code}`;
  }
  return { pay, paid };
}
