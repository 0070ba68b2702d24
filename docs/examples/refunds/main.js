// An agent that cannot be believed, between an order service and a payment service.
// After `npm run build`: node docs/examples/refunds/main.js. It starts all that it needs, on loopback.
import { createAdminClient } from "failshut";
import { createAgent } from "./agent.js";
import { startOrders } from "./orders.js";
import { startPayments } from "./payments.js";
import { newKeys, startGate, startIssuer } from "./stage.js";

const [issuer, orders] = await Promise.all([startIssuer(), startOrders()]);
const gate = await startGate({ ordersUrl: orders.url, issuerUrl: issuer.url });
const payments = await startPayments(gate.url);
const agent = createAgent({ gateUrl: gate.url, paymentsUrl: payments.url });
const reviewer = createAdminClient({ url: gate.url, token: gate.adminToken });

const ann = { userToken: await issuer.tokenFor("ann") };
const bob = { userToken: await issuer.tokenFor("bob") };
const order = orders.orders.get("o-1");

async function show(story, ending) {
  const paid = await (await fetch(`${payments.url}/refunds`)).json();
  console.log(`${story}: ${ending}. Paid so far: ${paid.join(", ")}`);
}

async function refund(story, amount, said) {
  const { status, decision } = await agent.refund({ orderId: "o-1", amount }, said);
  await show(story, `${status} (${decision.reason.code})`);
  return decision;
}

try {
  await refund("Ann asks for 20 of her order of 100", 20, ann);

  await refund("The agent says that the total is 900", 900, { ...ann, context: { order: { total: 900 } } });
  await refund("It says that Bob is Ann", 20, { ...bob, subject: { id: "ann" } });
  await refund("It signs a token for Ann itself", 20, {
    userToken: await issuer.tokenFor("ann", newKeys().privateKey),
  });
  const refusal = await agent
    .payWithoutAsking({ orderId: "o-1", amount: 900 })
    .catch((error) => error.message);
  await show("It does not ask at all", refusal);

  const { approval } = await refund("Ann asks for 80", 80, ann);
  await reviewer.approvals.approve(approval.id);
  order.total = 60;
  await refund("A reviewer approves, and the total drops to 60", 80, ann);
  order.total = 80;
  await refund("The total is corrected to 80", 80, ann);

  orders.trouble = "nonsense";
  await refund("The order service answers nonsense", 20, ann);
  orders.trouble = "slow";
  await refund("It is slow", 20, ann);
  await orders.stop();
  await refund("It is down", 20, ann);
} finally {
  reviewer.close();
  await agent.close();
  await Promise.all([gate, payments, orders, issuer].map((service) => service.stop()));
}
