import { once } from "node:events";
import { connect } from "node:net";
import { text } from "node:stream/consumers";
import { describe, expect, onTestFinished, test, vi } from "vitest";
import { createApp } from "../../src/http/app.js";
import { API } from "../../src/http/routes/index.js";
import { startIssuer } from "../support/oidc.js";
import { ask, codeOf } from "../support/requests.js";
import { startService } from "../support/service.js";

const policy = `
failshut: 1
actions: {read: {}, wire: {}}
rules:
  - {id: all, effect: allow, actions: ["*"]}
  - {id: review, effect: require_approval, actions: [wire], approval: {roles: [finance]}}
`;
const ROLES = ["caller", "reviewer", "admin", "monitor"];
const routes = Object.values(API).flatMap((group) => group.routes);

/** `fetch` would tidy the target and set the Host header itself. */
async function rawStatus(url: string, target: string, host = "127.0.0.1") {
  const socket = connect(Number(new URL(url).port), "127.0.0.1");
  await once(socket, "connect");
  socket.write(`GET ${target} HTTP/1.1\r\nHost: ${host}\r\nConnection: close\r\n\r\n`);
  return Number((await text(socket)).split(" ")[1]);
}

/** `/forward-auth` answers 403 for other reasons too. */
const lacksRole = ({ status, text }: { status: number; text: string }) =>
  status === 403 && text.includes("This needs the role");

describe("with credentials", () => {
  test("every route admits its roles and no others", async () => {
    const credentials = Object.fromEntries(ROLES.map((role) => [role, [role]]));
    const { get, post } = await startService({ policy, credentials });
    for (const { method, path, access } of routes.filter((route) => route.access !== "public")) {
      const target = path.replace(/:\w+/, "unknown");
      const send = (as?: string) => (method === "GET" ? get(target, { as }) : post(target, {}, { as }));
      const status = async (as?: string) => (await send(as)).status;
      expect([path, await status(), await status("stranger")]).toEqual([path, 401, 401]);
      if (access === "credential") continue;
      for (const role of ROLES)
        expect([path, role, !lacksRole(await send(role))]).toEqual([
          path,
          role,
          access.includes(role as never),
        ]);
    }
  });

  test("no spelling of a path gets past its role", async () => {
    const { url } = await startService({ policy, credentials: { bot: ["caller"] } });
    for (const target of ["/%72uns", `${url}/runs`, "/runs?x=/healthz", "//runs", "/healthz/../runs"])
      expect([401, 404]).toContain(await rawStatus(url, target));
  });

  test("a caller speaks only for its subjects, in a batch too, and only until it expires", async () => {
    const { post, decide } = await startService({
      policy,
      credentials: {
        narrow: { roles: ["caller"], subjects: ["support-*"] },
        old: { roles: ["caller"], expires: "2020-01-01T00:00:00Z" },
      },
    });
    const own = ask("read", {}, { subject: { id: "support-1" } });
    expect(codeOf(await decide(own))).toBe("allowed");
    expect(await post("/decide", ask("read"), { as: "narrow" })).toMatchObject({ status: 403 });
    const { json } = await post("/decide/batch", { requests: [own, ask("read")] }, { as: "narrow" });
    expect(json.decisions.map(codeOf)).toEqual(["allowed", "forbidden"]);
    expect(codeOf(await decide(own, { as: "old" }))).toBe("unauthenticated");
  });
});

describe("without credentials", () => {
  test("deciding and metrics are open, and the rest takes the admin token", async () => {
    const { decide, get } = await startService({ policy });
    expect(codeOf(await decide(ask("read")))).toBe("allowed");
    expect((await get("/metrics")).status).toBe(200);
    expect([(await get("/approvals")).status, (await get("/approvals", { as: "admin" })).status]).toEqual([
      401, 200,
    ]);
  });

  test("a page that points its own name at loopback is refused", async () => {
    const { url } = await startService({ policy });
    expect(await rawStatus(url, "/metrics", "localhost")).toBe(200);
    for (const host of ["other.example", "127.0.0.1.other.example", "localhost.other.example"])
      expect(await rawStatus(url, "/metrics", host)).toBe(403);
  });
});

test("a stranger's sign-in is small, and needs a provider that answers", async () => {
  const start = { redirectUri: "http://127.0.0.1/console" };
  const plain = await startService({ policy });
  expect([(await plain.get("/sign-in")).json, (await plain.post("/sign-in/start", start)).status]).toEqual([
    {},
    404,
  ]);

  const issuer = await startIssuer();
  onTestFinished(() => issuer.close());
  issuer.misbehave((_request, response) => response.writeHead(500).end());
  const { post } = await startService({ policy, oidcIssuer: issuer.url, oidcClientId: "console" });
  expect((await post("/sign-in/start", { redirectUri: "x".repeat(20_000) })).status).toBe(413);
  expect((await post("/sign-in/start", start)).json).toMatchObject({
    status: 503,
    detail: "The provider cannot be reached.",
  });
});

test("a route that declares no access stops the start", () => {
  const app = createApp({ directory: { open: false } } as never);
  expect(() => app.get("/forgotten", () => "")).toThrow("must name its roles");
});

test("an OIDC token calls and votes, and its vote lasts no longer than it does", async () => {
  const issuer = await startIssuer();
  onTestFinished(() => issuer.close());
  const { decide, post } = await startService({ policy, oidcIssuer: issuer.url, oidcAudience: "failshut" });
  const bearing = async (claims: Record<string, unknown>) => ({
    headers: { authorization: `Bearer ${await issuer.sign(claims)}` },
  });
  const agent = await bearing({ sub: "agent", roles: ["caller"] });
  const reviewer = await bearing({
    sub: "finance-1",
    roles: ["reviewer", "finance"],
    exp: Date.now() / 1000 + 60,
  });
  const approveNext = async () =>
    post(`/approvals/${(await decide(ask("wire"), agent)).approval.id}/approve`, {}, reviewer);

  await approveNext();
  expect(codeOf(await decide(ask("wire"), agent))).toBe("approved");

  expect((await approveNext()).json.status).toBe("approved");
  const later = vi.spyOn(Date, "now").mockReturnValue(Date.now() + 61_000);
  onTestFinished(() => later.mockRestore());
  expect(codeOf(await decide(ask("wire"), agent))).toBe("approval_required");
  expect(
    codeOf(await decide(ask("read"), await bearing({ sub: "agent", roles: ["caller"], aud: "other" }))),
  ).toBe("unauthenticated");
});
