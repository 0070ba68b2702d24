import { createPermitVerifier, requirePermit } from "failshut/permit";
import Fastify from "fastify";

/** The payment service. It pays only on a permit for exactly this refund, and keeps its own books. */
export async function startPayments(gateUrl) {
  const verifier = createPermitVerifier({ url: gateUrl, audience: "payments", timeoutMs: 10_000 });
  const paid = [];
  const app = Fastify({ forceCloseConnections: true });
  app.post("/refunds", { preHandler: requirePermit(verifier, { action: "refund" }) }, ({ body }) => {
    paid.push(body.amount);
    return { refunded: body.amount };
  });
  app.get("/refunds", () => paid);
  const url = await app.listen({ host: "127.0.0.1", port: 0 });
  return { url, stop: () => Promise.all([app.close(), verifier.close()]) };
}
