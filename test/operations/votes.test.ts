import { describe, expect, onTestFinished, test, vi } from "vitest";
import { HOUR, MINUTE } from "../../src/protocol/duration.js";
import { startIssuer } from "../support/oidc.js";
import { hasRedis } from "../support/redis.js";
import { ask, codeOf } from "../support/requests.js";
import { writeFiles } from "../support/scratch.js";
import { credentialsFile, startService } from "../support/service.js";
import { suiteRedis } from "../support/stores.js";

const policy = `
failshut: 1
actions: {wire: {args: {type: object}}}
rules:
  - {id: open, effect: allow, actions: [wire]}
  - {id: pair, effect: require_approval, actions: [wire], approval: {roles: [finance], quorum: 2}}
`;
const finance = ["reviewer", "finance"];
const credentials = { app: ["caller"], fay: finance, fred: finance, viewer: ["reviewer"] };
const view = async (service, id: string) => (await service.get(`/approvals/${id}`, { as: "viewer" })).json;

/** One approval that is used, and one that is granted. */
async function twoGrants(service): Promise<[used: string, granted: string]> {
  const ids: string[] = [];
  for (const to of ["a", "b"]) {
    const { id } = (await service.decide(ask("wire", { to }))).approval;
    for (const reviewer of ["fay", "fred"]) await service.vote("approve", id, reviewer);
    ids.push(id);
  }
  expect(codeOf(await service.decide(ask("wire", { to: "a" })))).toBe("approved");
  return [ids[0]!, ids[1]!];
}
const USED = { status: "used", requirements: [{ votes: 2, voters: ["fay", "fred"] }] };

test("when a reviewer loses the role, a used approval keeps their vote, and a grant says why it is void", async () => {
  const service = await startService({ policy, credentials });
  const [used, granted] = await twoGrants(service);
  writeFiles(service.folder, { "credentials.json": credentialsFile({ ...credentials, fred: ["reviewer"] }) });
  await expect
    .poll(() => view(service, granted), { timeout: 10_000 })
    .toMatchObject({
      status: "pending",
      voided: { why: "role_lost" },
      votes: [{ by: "fay" }],
      lapsedVotes: [{ by: "fred", why: "role_lost" }],
    });
  expect(await view(service, used)).toMatchObject(USED);
  expect(codeOf(await service.decide(ask("wire", { to: "b" })))).toBe("approval_required");
});

describe.skipIf(!hasRedis)("on Redis", () => {
  const namespace = suiteRedis();
  test("the same holds once the store may have lost writes, and the void grant counts as pending", async () => {
    const shared = { policy, credentials, ...namespace() };
    const [used, granted] = await twoGrants(await startService(shared));
    const service = await startService({ ...shared, redisEpoch: "restored" });
    expect(await view(service, used)).toMatchObject(USED);
    expect(await view(service, granted)).toMatchObject({
      voided: { why: "store_restarted" },
      votes: [],
      lapsedVotes: [{ by: "fay" }, { by: "fred" }],
    });
    await service.decide(ask("wire", { to: "c" }));
    expect((await service.get("/approvals?status=pending&limit=1", { as: "fay" })).json.total).toBe(2);
    expect((await service.get("/approvals?mine=true", { as: "fay" })).json.total).toBe(2);
  });
});

test("a proposal says that the same request was just used, or just revoked", async () => {
  const service = await startService({ policy, credentials });
  const [used, granted] = await twoGrants(service);
  await service.vote("revoke", granted, "fay");
  const again = async (to: string) =>
    (await view(service, (await service.decide(ask("wire", { to }))).approval.id)).previous;
  expect(await again("a")).toEqual({ id: used, status: "used", at: expect.any(String) });
  expect(await again("b")).toEqual({ id: granted, status: "revoked", by: "fay", at: expect.any(String) });
  expect(await again("c")).toBeUndefined();
});

test.each([
  [undefined, "approval_required", [{ by: "olga", why: "token_expired" }]],
  [HOUR, "approved", undefined],
])(
  "with a vote lifetime of %s, a vote whose token has expired gives %s",
  async (oidcVoteLifetime, code, lapsedVotes) => {
    const issuer = await startIssuer();
    onTestFinished(() => issuer.close());
    const service = await startService({
      policy,
      credentials,
      oidcIssuer: issuer.url,
      oidcAudience: "failshut",
      oidcVoteLifetime,
    });
    const { id } = (await service.decide(ask("wire"))).approval;
    const token = await issuer.sign({ sub: "olga", roles: finance });
    const olga = { headers: { authorization: `Bearer ${token}` } };
    await vi.waitUntil(
      async () => (await service.post(`/approvals/${id}/approve`, {}, olga)).status === 200,
      10_000,
    );

    const later = vi.spyOn(Date, "now").mockReturnValue(Date.now() + 11 * MINUTE);
    onTestFinished(() => later.mockRestore());
    expect((await service.get("/whoami", olga)).status).toBe(401);
    const { json } = await service.vote("approve", id, "fay");
    expect(json.lapsedVotes?.map(({ by, why }) => ({ by, why }))).toEqual(lapsedVotes);
    expect(codeOf(await service.decide(ask("wire")))).toBe(code);
  },
);
