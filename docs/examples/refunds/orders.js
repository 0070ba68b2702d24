import Fastify from "fastify";

/** The order service. It knows nothing of failshut. Set `trouble` to make it misbehave. */
export async function startOrders() {
  const app = Fastify({ forceCloseConnections: true });
  const service = {
    orders: new Map([["o-1", { total: 100, owner: "ann", address: "12 Mill Lane" }]]),
    trouble: undefined,
    stop: () => app.close(),
  };
  app.get("/v1/orders/:id", ({ params }, reply) => {
    if (service.trouble === "slow") return void reply.hijack();
    if (service.trouble === "nonsense") return { total: "plenty", owner: "ann" };
    return service.orders.get(params.id) ?? reply.code(404).send();
  });
  service.url = await app.listen({ host: "127.0.0.1", port: 0 });
  return service;
}
