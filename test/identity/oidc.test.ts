import type { RequestListener } from "node:http";
import { join } from "node:path";
import { SignJWT, UnsecuredJWT } from "jose";
import { describe, expect, it, onTestFinished, vi } from "vitest";
import { openDirectory } from "../../src/identity/index.js";
import { sha256 } from "../../src/protocol/digest.js";
import { startIssuer } from "../support/oidc.js";
import { scratchFolder, writeFiles } from "../support/scratch.js";

const PATIENCE = { timeout: 15_000 };

async function issuerFor(algorithm?: string) {
  const issuer = await startIssuer(algorithm);
  onTestFinished(() => issuer.close());
  return issuer;
}

async function trusting(issuer: Awaited<ReturnType<typeof startIssuer>>, oidc = {}, options = {}) {
  const failures: string[] = [];
  const directory = await openDirectory({
    oidc: { ...issuer.options, ...oidc },
    onIssuerFailure: (cause) => failures.push(cause),
    ...options,
  });
  onTestFinished(() => directory.close());
  const who = async (claims = {}) =>
    directory.authenticate(`Bearer ${await issuer.sign({ sub: "u1", ...claims })}`);
  // A busy machine may take longer to fetch the keys than one request waits.
  return { directory, failures, who, admitted: (claims = {}) => vi.waitUntil(() => who(claims), PATIENCE) };
}

function moveClock(ms: number) {
  const now = vi.spyOn(Date, "now").mockReturnValue(Date.now() + ms);
  onTestFinished(() => now.mockRestore());
}

describe("a token", () => {
  it.each(["ES256", "RS256", "EdDSA"])("signed with %s is known through discovery", async (algorithm) => {
    const { admitted, directory } = await trusting(await issuerFor(algorithm), {}, { adminToken: "secret" });
    const principal = await admitted({ roles: ["reviewer"] });
    expect([principal.id, principal.roles, principal.maySpeakFor("any")]).toEqual(["u1", ["reviewer"], true]);
    expect([directory.open, directory.authenticate("Bearer secret")]).toEqual([false, undefined]);
  });

  it("needs no discovery with a key set URL, and the keys are fetched once", async () => {
    const issuer = await issuerFor();
    const { admitted } = await trusting(issuer, { jwksUrl: `${issuer.url}/keys` });
    await admitted();
    await admitted();
    expect(issuer.requests).toEqual(["/keys"]);
  });

  it.each([
    ["roles", { roles: "a  b" }, ["a", "b"]],
    ["realm.roles", { realm: { roles: ["a"] } }, ["a"]],
    ["https://acme.example/roles", { "https://acme.example/roles": ["a"] }, ["a"]],
    ["roles", { roles: ["a", 1, ["admin"]] }, ["a"]],
    ["roles", { roles: { admin: true } }, []],
    ["constructor.name", {}, []],
  ])("has the roles under %s in %j", async (rolesClaim, claims, roles) => {
    const { admitted } = await trusting(await issuerFor(), { rolesClaim });
    expect((await admitted(claims)).roles).toEqual(roles);
  });

  it("speaks only for the subjects in its claim, and for none without it", async () => {
    const { admitted } = await trusting(await issuerFor(), { subjectsClaim: "bots" });
    const [limited, silent] = [await admitted({ bots: ["a-*"] }), await admitted()];
    expect([limited.maySpeakFor("a-1"), limited.maySpeakFor("b"), silent.maySpeakFor("a-1")]).toEqual([
      true,
      false,
      false,
    ]);
  });

  const seconds = () => Math.floor(Date.now() / 1000);
  it.each<[string, () => object]>([
    ["another issuer", () => ({ iss: "https://other.example" })],
    ["another audience", () => ({ aud: "other" })],
    ["no audience", () => ({ aud: undefined })],
    ["no expiry", () => ({ exp: undefined })],
    ["an expiry just past", () => ({ exp: seconds() })],
    ["a start in the future", () => ({ nbf: seconds() + 300 })],
    ["no subject", () => ({ sub: undefined })],
    ["an empty subject", () => ({ sub: "" })],
    ["a subject that is no text", () => ({ sub: 7 })],
  ])("with %s is refused", async (_name, claims) => {
    const { admitted, who } = await trusting(await issuerFor());
    await admitted();
    expect(await who(claims())).toBeUndefined();
  });

  it("that the issuer did not sign is refused", async () => {
    const [issuer, other] = [await issuerFor(), await issuerFor()];
    const { admitted, directory } = await trusting(issuer);
    await admitted();
    const claims = { iss: issuer.url, aud: "failshut", sub: "u1", exp: seconds() + 600 };
    const tokens = [
      await other.sign(claims),
      new UnsecuredJWT(claims).encode(),
      await new SignJWT(claims)
        .setProtectedHeader({ alg: "HS256" })
        .sign(Buffer.from(JSON.stringify(issuer.publicKey()))),
      "a.b.c",
    ];
    for (const token of tokens) expect(await directory.authenticate(`Bearer ${token}`)).toBeUndefined();
  });

  it("cannot take the id of a file credential, even an expired one", async () => {
    const content = `credentials: [{id: bot, sha256: ${sha256("t")}, roles: [], expires: 2001-01-01}]`;
    const credentialsFile = join(scratchFolder({ file: content }), "file");
    const { admitted, who, directory } = await trusting(await issuerFor(), {}, { credentialsFile });
    const { voter } = await admitted();
    expect(await who({ sub: "bot" })).toBeUndefined();
    expect(directory.recall({ ...voter, id: "bot" })).toBeUndefined();
  });

  it("casts a vote that lasts no longer than itself", async () => {
    const { admitted, directory } = await trusting(await issuerFor());
    const stored = JSON.parse(JSON.stringify((await admitted({ roles: ["finance"] })).voter));
    expect(directory.recall(stored)?.holds("finance")).toBe(true);
    moveClock(600_000);
    expect(directory.recall(stored)).toBeUndefined();
  });

  it("signed with a new key is known after the cooldown", async () => {
    const issuer = await issuerFor();
    const { admitted } = await trusting(issuer);
    await admitted();
    await issuer.rotateKey();
    moveClock(6000);
    expect((await admitted()).id).toBe("u1");
  });
});

describe("an issuer", () => {
  it.each<[string, RequestListener, string]>([
    ["fails", (_request, response) => response.writeHead(500).end(), "status 500"],
    ["redirects", (_request, response) => response.writeHead(302, { location: "/keys" }).end(), "status 302"],
    ["sends a page", (_request, response) => response.end("<html>"), "syntax error"],
    ["sends too much", (_request, response) => response.end(" ".repeat(2 ** 21)), "larger than"],
    ["names another", (_request, response) => response.end('{"issuer":"other"}'), "another issuer"],
  ])("that %s admits no one, and the cause is told", async (_name, listener, cause) => {
    const issuer = await issuerFor();
    issuer.misbehave(listener);
    const { who, failures } = await trusting(issuer);
    expect([await who(), await who()]).toEqual([undefined, undefined]);
    await vi.waitFor(() => expect(failures).toEqual([expect.stringContaining(cause)]), PATIENCE);
  });

  it("that is silent is not waited for", async () => {
    const issuer = await issuerFor();
    issuer.misbehave(() => {});
    const { who, failures } = await trusting(issuer);
    expect(await who()).toBeUndefined();
    expect(failures).toEqual([]);
  });

  it("that was down at the start is trusted once it is back", async () => {
    const issuer = await issuerFor();
    issuer.misbehave((request) => request.socket.destroy());
    const { who, admitted } = await trusting(issuer);
    expect(await who()).toBeUndefined();
    issuer.misbehave();
    expect((await admitted()).id).toBe("u1");
  });

  it("is not asked for keys at a URL that is not https or loopback http", async () => {
    const issuer = await issuerFor();
    issuer.misbehave((_request, response) =>
      response.end(JSON.stringify({ issuer: issuer.url, jwks_uri: "data:,{}" })),
    );
    const { failures } = await trusting(issuer);
    await vi.waitFor(
      () => expect(failures).toEqual([expect.stringContaining("must be an https URL")]),
      PATIENCE,
    );
  });

  it.each([
    [{ issuer: "http://idp.example" }, "must be an https URL"],
    [{ issuer: "idp.example" }, "must be an https URL"],
    [{ jwksUrl: "http://127.0.0.1.example/keys" }, "must be an https URL"],
    [{ audience: "" }, "`audience` is empty"],
  ])("set up as %j stops the start", async (oidc, message) => {
    const fetched = vi.spyOn(globalThis, "fetch").mockRejectedValue(new Error("no request may leave"));
    onTestFinished(() => fetched.mockRestore());
    await expect(trusting(await issuerFor(), oidc)).rejects.toThrow(message);
    expect(fetched).not.toHaveBeenCalled();
  });
});

describe("a role map", () => {
  it("matches a group's whole name, gives nothing else, and is followed", async () => {
    const folder = scratchFolder();
    const write = (text: string) => writeFiles(folder, { "roles.yaml": text });
    write("Finance admin: [reviewer, finance]\nOps: monitor");
    const reloads: unknown[] = [];
    const { admitted } = await trusting(
      await issuerFor(),
      { roleMapFile: join(folder, "roles.yaml") },
      { onRoleMapReload: (cause) => reloads.push(cause) },
    );
    const rolesOf = async (roles: unknown) => (await admitted({ roles })).roles;
    expect(await rolesOf("Finance admin")).toEqual(["reviewer", "finance"]);
    expect(await rolesOf(["Ops", "admin", "Finance", "constructor"])).toEqual(["monitor"]);

    write("Ops: {admin: true}");
    await vi.waitUntil(() => reloads.length > 0, PATIENCE);
    expect(reloads).toEqual([expect.stringMatching(/roles.yaml:1:6.*a role or a list of roles/)]);
    expect(await rolesOf("Ops")).toEqual(["monitor"]);
    write("Ops: admin");
    await expect.poll(() => rolesOf("Ops"), PATIENCE).toEqual(["admin"]);
  });

  it.each(["", "[a, b]", "a: b\na: c"])("that holds %j stops the start", async (text) => {
    const folder = scratchFolder();
    writeFiles(folder, { "roles.yaml": text });
    await expect(trusting(await issuerFor(), { roleMapFile: join(folder, "roles.yaml") })).rejects.toThrow(
      "roles.yaml",
    );
  });
});

it("the cause of a refusal is told, and not again at once", async () => {
  const causes: string[] = [];
  const { admitted, who, directory } = await trusting(
    await issuerFor(),
    { idClaim: "oid" },
    { onRefused: (cause) => causes.push(cause) },
  );
  expect((await admitted({ oid: "alice" })).id).toBe("alice");
  causes.length = 0;
  const foreign = await (await issuerFor()).sign({ oid: "alice" });
  expect([
    await directory.authenticate(`Bearer ${foreign}`),
    await who({ oid: "alice", iss: "https://other.example" }),
    await who(),
  ]).toEqual([undefined, undefined, undefined]);
  expect(causes).toEqual(["the token's `iss` is missing or wrong", "the token's `oid` is missing or wrong"]);
});
