import { expect, onTestFinished, test } from "vitest";
import { run, testFile } from "../authoring/shop.js";
import { answers, checkService } from "../support/check-service.js";
import { failshut } from "../support/command.js";
import { startIssuer } from "../support/oidc.js";
import { ask } from "../support/requests.js";
import { scratchFolder } from "../support/scratch.js";
import { startService, tokenOf } from "../support/service.js";

async function start() {
  const [orders, issuer] = await Promise.all([checkService(answers({ owner: "ann", x: 1 })), startIssuer()]);
  onTestFinished(() => issuer.close());
  const policy = `failshut: 1
facts: {order: {url: "${orders.url}", schema: {required: [owner], properties: {owner: {type: string}}}, timeout: 10s}}
actions: {pay: {args: {type: object}}}
rules:
  - {id: own, effect: allow, actions: [pay], when: facts.order.owner == user.id}
  - {id: confirm, effect: require_approval, actions: [pay], approval: {by: user.id}}
`;
  return { orders, issuer, policy, signed: ask("pay", {}, { userToken: await issuer.sign({ sub: "ann" }) }) };
}

test("`decide --policies` fetches the fact, and verifies a token or takes a made-up user", async () => {
  const { issuer, policy, signed } = await start();
  const folder = scratchFolder({ "policy.yaml": policy });
  const decide = (request: object, ...flags: string[]) =>
    failshut(["decide", "-", "--policies", folder, ...flags], { input: JSON.stringify(request) });

  const { code, stdout } = await decide(
    signed,
    "--explain",
    "--user-issuer",
    issuer.url,
    "--user-audience",
    "failshut",
  );
  expect(code).toBe(3);
  expect(stdout).toMatch(/User +ann\nFact +order: \{"owner":"ann"\}\nApproval +confirm: 1 of ann/);
  expect((await decide(ask("pay", {}, { user: { id: "bob" } }))).code).toBe(1);
  expect((await decide(signed, "--explain")).stdout).toMatch(/invalid_user_token[^]*no user issuer is set/);
});

test("`approvals show` marks what the service established itself", async () => {
  const { issuer, policy, signed } = await start();
  const { url, decide } = await startService({ policy, userIssuer: issuer.url, userAudience: "failshut" });
  const { id } = (await decide(signed)).approval;
  const { stdout } = await failshut(["approvals", "show", id, "--url", url, "--token", tokenOf("admin")]);
  expect(stdout).toMatch(
    /ann \(verified by the service\)[^]*order, fetched by the service: \{"owner":"ann"\}[^]*0 of 1 from ann/,
  );
});

test("a policy test fetches nothing, holds a given reply to the schema, and refuses a misspelt lookup", async () => {
  const { orders, policy } = await start();
  const tests = testFile(
    "given: { user: { id: ann } }, expect: fact_unavailable",
    "given: { user: { id: ann }, facts: { order: { owner: 7 } } }, expect: fact_unavailable",
    "given: { user: { id: ann }, facts: { order: { owner: ann } } }, expect: pending_approval",
  );
  expect((await run(tests, { policy })).results.map(({ failure }) => failure)).toEqual(
    Array(3).fill(undefined),
  );
  expect(orders.requests).toEqual([]);
  const misspelt = testFile("given: { facts: { ordr: {} } }, expect: deny");
  await expect(run(misspelt, { policy })).rejects.toThrow("the policy has no lookup `ordr`");
});
