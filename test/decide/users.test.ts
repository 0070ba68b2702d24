import { join } from "node:path";
import { UnsecuredJWT } from "jose";
import { describe, expect, onTestFinished, test, vi } from "vitest";
import { createEngine } from "../../src/engine/index.js";
import { startIssuer } from "../support/oidc.js";
import { ask, codeOf } from "../support/requests.js";
import { type ServiceOptions, startService } from "../support/service.js";

const policy = `
failshut: 1
actions: {read: {}, audit: {}, wire: {}, confirm: {}, both: {}, pay: {}}
rules:
  - {id: open, effect: allow, actions: [read, wire, confirm, both, pay]}
  - {id: auditors, effect: allow, actions: [audit], when: 'user.id != "bob" && "audit" in user.claims.groups'}
  - {id: other, effect: require_approval, actions: [wire], approval: {exclude: [user.id]}}
  - {id: own, effect: require_approval, actions: [confirm, both], approval: {by: [user.id]}}
  - {id: anyone, effect: require_approval, actions: [both]}
`;
const credentials = { bot: ["caller", "reviewer"], ann: ["reviewer"], bob: ["reviewer"], admin: ["admin"] };

async function newIssuer() {
  const issuer = await startIssuer();
  onTestFinished(() => issuer.close());
  return issuer;
}

async function start(options: ServiceOptions = {}) {
  const issuer = await newIssuer();
  const users = { userIssuer: issuer.url, userAudience: "failshut" };
  const service = await startService({ policy, credentials, ...users, ...options });
  const as = async (sub: string, action: string, more: object = {}, claims: object = {}) =>
    service.decide(
      ask(action, {}, { userToken: await issuer.sign({ sub, groups: ["audit"], ...claims }), ...more }),
    );
  const approve = async (decision: any, by: string) =>
    (await service.vote("approve", decision.approval.id, by)).status;
  return { ...service, issuer, as, approve };
}

test("conditions read the verified user, who is unknown without a token", async () => {
  const { as, decide } = await start();
  expect(codeOf(await as("ann", "audit"))).toBe("allowed");
  expect(codeOf(await as("bob", "audit"))).toBe("no_matching_rule");
  expect(codeOf(await as("ann", "audit", {}, { groups: [] }))).toBe("no_matching_rule");
  expect(codeOf(await decide(ask("audit")))).toBe("evaluation_error");
  expect(codeOf(await decide(ask("audit", {}, { user: { id: "ann" } })))).toBe("invalid_request");
});

test("a bad token stops even an action whose rules read no user, and the trail says why", async () => {
  const { issuer, decide, trail } = await start();
  const other = await newIssuer();
  const unsigned = "the token is not a JWT that the issuer has signed";
  const good = await issuer.sign({ sub: "ann" });
  const tokens = [
    [await issuer.sign({ sub: "ann", exp: Math.floor(Date.now() / 1000) - 1 }), "the token has expired"],
    [await issuer.sign({ sub: "ann", exp: undefined }), "the token's `exp` is missing or wrong"],
    [await issuer.sign({ sub: "ann", aud: "mail" }), "the token's `aud` is missing or wrong"],
    [await issuer.sign({ sub: "ann", iss: other.url }), "the token's `iss` is missing or wrong"],
    [await issuer.sign({ sub: 7 }), "the token's `sub` is missing or wrong"],
    [await other.sign({ sub: "ann", iss: issuer.url }), unsigned],
    [
      new UnsecuredJWT({ sub: "ann", iss: issuer.url, aud: "failshut" }).setExpirationTime("1h").encode(),
      unsigned,
    ],
    [good.slice(0, -8), unsigned],
    ["", unsigned],
  ];
  for (const [userToken] of tokens)
    expect(codeOf(await decide(ask("read", {}, { userToken })))).toBe("invalid_user_token");
  const lines = (await trail()).filter(({ event }) => event === "decision");
  expect(lines.map(({ user, cause }) => [user, cause])).toEqual(
    tokens.map(([, cause]) => [undefined, cause]),
  );
});

test("a service without an issuer refuses every token, and one with half an issuer does not start", async () => {
  const { as } = await start({ userIssuer: undefined, userAudience: undefined });
  expect(codeOf(await as("ann", "read"))).toBe("invalid_user_token");
  await expect(start({ userAudience: undefined })).rejects.toThrow("both --user-issuer and --user-audience");
});

test("a user's token is no credential", async () => {
  const { issuer, get } = await start();
  const authorization = `Bearer ${await issuer.sign({ sub: "eve", roles: ["reviewer"] })}`;
  expect((await get("/approvals", { headers: { authorization } })).status).toBe(401);
});

test("the id can come from another claim", async () => {
  const { as } = await start({ userIdClaim: "oid" });
  expect(codeOf(await as("ann", "audit", {}, { oid: "bob" }))).toBe("no_matching_rule");
  expect(codeOf(await as("ann", "audit"))).toBe("invalid_user_token");
});

test("a grant is for one user, with any token of theirs, and only their id is kept", async () => {
  const { as, approve, get, trail } = await start();
  const pending = await as("ann", "wire");
  expect([await approve(pending, "ann"), await approve(pending, "bob")]).toEqual([403, 200]);
  expect(codeOf(await as("eve", "wire"))).toBe("approval_required");
  expect(codeOf(await as("ann", "wire", {}, { jti: "renewed" }))).toBe("approved");

  const approval = await get(`/approvals/${pending.approval.id}`, { as: "bob" });
  expect(approval.json.user).toEqual({ id: "ann" });
  const lines = await trail();
  expect(lines.filter(({ event }) => event === "decision").map(({ user }) => user)).toEqual([
    "ann",
    "eve",
    "ann",
  ]);
  expect(approval.text + JSON.stringify(lines)).not.toMatch(/eyJ|groups/);
});

test("the user is part of a scope even where no rule reads them", async () => {
  const { as, approve, decide } = await start({
    policy: policy.replace(", approval: {exclude: [user.id]}", ""),
  });
  await approve(await as("ann", "wire"), "bob");
  const others = [await as("eve", "wire"), await decide(ask("wire"))];
  expect(others.map(codeOf)).toEqual(["approval_required", "approval_required"]);
  expect(codeOf(await as("ann", "wire"))).toBe("approved");
});

test("a token does not make a repeated run a new one", async () => {
  const { as, decide } = await start();
  expect(codeOf(await decide(ask("pay", {}, { runKey: "k" })))).toBe("allowed");
  expect(codeOf(await as("ann", "pay", { runKey: "k" }))).toBe("duplicate");
});

describe("`approval.by`", () => {
  const annAsks = { subject: { id: "ann" } };

  test.each([{}, annAsks])("asks the user and no one else (%j)", async (more) => {
    const { as, approve } = await start();
    const pending = await as("ann", "confirm", more);
    expect(await approve(pending, "bob")).toBe(403);
    expect(codeOf(await as("ann", "confirm", more))).toBe("approval_required");
    expect(await approve(pending, "ann")).toBe(200);
    expect(codeOf(await as("ann", "confirm", more))).toBe("approved");
  });

  test.each([
    ["ann", "bob"],
    ["bob", "ann"],
  ])("lets no vote count for a rule that did not ask for it: %s, then %s", async (first, second) => {
    const { as, approve } = await start();
    const pending = await as("ann", "both", annAsks);
    expect(await approve(pending, first)).toBe(200);
    expect(codeOf(await as("ann", "both", annAsks))).toBe("approval_required");
    expect(await approve(pending, second)).toBe(200);
    expect(codeOf(await as("ann", "both", annAsks))).toBe("approved");
  });

  test("opens no proposal that no one could grant", async () => {
    const { as, decide } = await start();
    expect(codeOf(await decide(ask("confirm")))).toBe("evaluation_error");
    expect(codeOf(await as("bot", "confirm"))).toBe("evaluation_error");
  });

  test("gives way to another rule's `exclude`", async () => {
    const { as, approve } = await start({
      policy: policy.replace("actions: [wire], approval", "actions: [confirm], approval"),
    });
    expect(await approve(await as("ann", "confirm"), "ann")).toBe(403);
  });
});

test("an explanation takes a made-up user", async () => {
  const { post } = await start();
  const { json } = await post("/explain", ask("confirm", {}, { user: { id: "ann" } }), { as: "admin" });
  expect(json).toMatchObject({
    outcome: "pending_approval",
    user: { id: "ann" },
    approvals: [{ by: ["ann"] }],
  });
});

test("AuthZEN takes the token beside its own fields, and a batch's items inherit it", async () => {
  const { post, issuer } = await start();
  const [ann, bob] = await Promise.all(["ann", "bob"].map((sub) => issuer.sign({ sub, groups: ["audit"] })));
  const entity = { type: "thing", id: "1" };
  const batch = { subject: entity, resource: entity, action: { name: "audit" }, userToken: ann };
  const { json } = await post(
    "/access/v1/evaluations",
    { ...batch, evaluations: [{}, { userToken: bob }] },
    { as: "bot" },
  );
  expect(json.evaluations).toEqual([{ decision: true }, { decision: false }]);
});

test("an embedded engine verifies tokens too", async () => {
  const { issuer, folder } = await start();
  const users = { userIssuer: issuer.url, userAudience: "failshut" };
  const gate = await createEngine({ policies: join(folder, "policies"), timeoutMs: 20_000, ...users });
  onTestFinished(() => gate.close());
  const action = vi.fn();
  for (const claims of [{ sub: "ann" }, { sub: "bob" }, { sub: "ann", aud: "mail" }])
    await gate.guard(
      ask("audit", {}, { userToken: await issuer.sign({ groups: ["audit"], ...claims }) }),
      action,
    );
  expect(action).toHaveBeenCalledOnce();
});
