import { createClient } from "failshut";

/** The agent's one tool. It can say what it likes, and holds nothing that the payment service would take. */
export function createAgent({ gateUrl, paymentsUrl }) {
  const gate = createClient({ url: gateUrl, timeoutMs: 10_000 });

  async function pay(args, { permit = "" } = {}) {
    const reply = await fetch(`${paymentsUrl}/refunds`, {
      method: "POST",
      headers: { "content-type": "application/json", "failshut-permit": permit },
      body: JSON.stringify(args),
    });
    if (!reply.ok) throw new Error(`the payment service answered ${reply.status}`);
  }

  return {
    refund: (args, said) =>
      gate.guard(
        { subject: { id: "support-agent" }, action: "refund", args, audience: "payments", ...said },
        pay,
      ),
    payWithoutAsking: pay,
    close: () => gate.close(),
  };
}
