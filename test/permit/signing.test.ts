import { generateKeyPairSync } from "node:crypto";
import { writeFileSync } from "node:fs";
import { createRemoteJWKSet, decodeJwt, decodeProtectedHeader, jwtVerify } from "jose";
import { describe, expect, onTestFinished, test, vi } from "vitest";
import { createClient } from "../../src/client/index.js";
import { createEngine } from "../../src/engine/index.js";
import type { Resources } from "../../src/engine/resources.js";
import { canonicalJson, sha256 } from "../../src/protocol/digest.js";
import { scrape } from "../server/scrape.js";
import { failshut } from "../support/command.js";
import { keyFile, newKey } from "../support/permits.js";
import { ask, codeOf } from "../support/requests.js";
import { scratchFolder } from "../support/scratch.js";
import { spawnService, startService } from "../support/service.js";
import { openVerifier, PAYMENT, payment, POLICY, startSigning } from "./shop.js";

const EMAIL = "kim@acme.example";

test("a permit verifies with plain jose, and says what was allowed", async () => {
  const { url, decide } = await startSigning({ publicUrl: "https://gate.example" });
  const resource = { type: "order", id: "o-1", properties: { secret: 1 } };
  const decision = await decide(payment({ note: "é", amount: 5 }, { resource }));
  const answeredAt = Date.now();
  const keys = createRemoteJWKSet(new URL(`${url}/.well-known/jwks.json`));
  const { payload } = await jwtVerify(decision.permit, keys, {
    audience: "payments",
    typ: "failshut-permit+jwt",
  });
  expect(payload).toEqual({
    iss: "https://gate.example",
    aud: "payments",
    sub: "bot",
    jti: decision.id,
    iat: expect.any(Number),
    exp: payload.iat! + 5,
    team: "default",
    action: "pay",
    resource: { type: "order", id: "o-1" },
    argsDigest: sha256('{"amount":5,"note":"é"}'),
  });
  expect(payload.exp! * 1000).toBeLessThanOrEqual(answeredAt + decision.validForMs);
});

test("the digest is of the args that will run, after defaults and redaction", async () => {
  const { url } = await startSigning();
  const gate = createClient({ url, timeoutMs: 20_000 });
  onTestFinished(gate.close);
  const { verify } = openVerifier({ url });
  const result = await gate.guard(payment({ amount: 5, note: EMAIL }), async (args, { permit }) => {
    await verify(permit, { action: "pay", args });
    return args;
  });
  expect(result).toMatchObject({ status: "completed", value: { currency: "EUR" } });
  expect(JSON.stringify((result as any).value)).not.toContain(EMAIL);
});

test("only an allow to act, with an audience, carries one; no line, explanation or observer has it", async () => {
  const service = await startSigning();
  const requests = [
    payment(),
    ask("pay", { amount: 5 }),
    payment({ amount: 500 }),
    payment({ amount: 5000 }),
    payment({ amount: 5, note: EMAIL }),
  ];
  const seen: unknown[] = [];
  const gate = createClient({ url: service.url, timeoutMs: 20_000, onDecision: (each) => seen.push(each) });
  onTestFinished(gate.close);
  const decisions = await gate.decideBatch(requests);
  // No rule of the request's phase is asked about a result.
  decisions.push(await gate.decideResult({ ...payment({ amount: 5000 }), result: null }));
  expect(decisions.map((decision) => [decision.outcome, "permit" in decision])).toEqual([
    ["allow", true],
    ["allow", false],
    ["pending_approval", false],
    ["deny", false],
    ["indeterminate", false],
    ["allow", false],
  ]);

  const { permit } = decisions[0] as any;
  const { json: explanation } = await service.post("/explain", payment(), { as: "admin" });
  expect(explanation.permit).toEqual({ audience: "payments", argsDigest: decodeJwt(permit).argsDigest });
  const trail = await service.trail();
  expect(trail.find(({ id }) => id === decisions[0]!.id).audience).toBe("payments");
  expect(JSON.stringify([trail, explanation, seen])).not.toContain(permit.split(".")[0]);
  expect(await scrape(service)).toMatchObject({
    permits_total: 1,
    [`permit_key_info{role="signing",kid="${decodeProtectedHeader(permit).kid}"}`]: 1,
  });
});

test("without a key a request with an audience is indeterminate, and troubles no reviewer", async () => {
  const { decide, get } = await startService({ policy: POLICY });
  for (const amount of [5, 500]) expect(codeOf(await decide(payment({ amount })))).toBe("permit_unavailable");
  expect((await get("/approvals", { as: "admin" })).json.approvals).toEqual([]);
  expect((await get("/.well-known/jwks.json")).json).toEqual({ keys: [] });
});

describe("an allow that is overtaken leaves no permit", () => {
  async function startWatched() {
    onTestFinished(() => void vi.restoreAllMocks());
    let resources!: Resources;
    const service = await startSigning({ adapt: (opened) => (resources = opened) });
    const halt = () => service.post("/emergencies/halt/start", { reason: "A drill." }, { as: "admin" });
    return { ...service, halt, signer: resources.signer!, sink: resources.trail! };
  }

  test("by a kill switch while it is signed", async () => {
    const { signer, halt, decide } = await startWatched();
    const sign = signer.sign.bind(signer);
    vi.spyOn(signer, "sign").mockImplementationOnce((claims) => halt().then(() => sign(claims)));
    const decision = await decide(payment());
    expect([codeOf(decision), decision.permit]).toEqual(["denied_by_rule", undefined]);
  });

  test("by a kill switch while its line is written", async () => {
    const { sink, halt, decide } = await startWatched();
    const write = sink.write.bind(sink);
    vi.spyOn(sink, "write").mockImplementationOnce((line) => halt().then(() => write(line)));
    const decision = await decide(payment());
    expect([codeOf(decision), decision.permit]).toEqual(["denied_by_rule", undefined]);
  });

  test("after its caller has reported `not_started`, and the approval is still there, once", async () => {
    const { sink, decide, vote, post } = await startWatched();
    const large = (requestId: string) => decide(payment({ amount: 500 }, { requestId }));
    await vote("approve", (await large("asked")).approval.id);
    vi.spyOn(sink, "write").mockImplementationOnce(async () => {
      await post("/runs/report", { requestId: "given-up", status: "not_started" });
      throw new Error("The disk is full.");
    });
    const codes = [await large("given-up"), await large("again"), await large("once-more")].map(codeOf);
    expect(codes).toEqual(["audit_unavailable", "approved", "approval_required"]);
  });

  test("by a trail that fails, and the approval is still there", async () => {
    const { sink, decide, vote } = await startWatched();
    const large = payment({ amount: 500 });
    await vote("approve", (await decide(large)).approval.id);
    vi.spyOn(sink, "write").mockRejectedValueOnce(new Error("The disk is full."));
    const decision = await decide(large);
    expect([codeOf(decision), decision.permit]).toEqual(["audit_unavailable", undefined]);
    expect(await decide(large)).toMatchObject({ reason: { code: "approved" }, permit: expect.any(String) });
  });
});

test("one approval yields one permit, whatever the caller reports", async () => {
  const { decide, vote, post } = await startSigning();
  const large = (requestId: string) => decide(payment({ amount: 500 }, { requestId, runKey: "k" }));
  await vote("approve", (await large("asked")).approval.id);
  expect((await large("used")).permit).toBeDefined();
  expect((await post("/runs/report", { requestId: "used", status: "not_started" })).status).toBe(200);
  expect(codeOf(await large("again"))).toBe("approval_required");
});

describe("key files", () => {
  const ed25519 = generateKeyPairSync("ed25519");
  const ec = generateKeyPairSync("ec", { namedCurve: "P-256" }).privateKey;
  const pkcs8 = { type: "pkcs8", format: "pem" } as const;

  test.each([
    ["is empty", "", "holds no PEM key"],
    ["is DER", ed25519.privateKey.export({ type: "pkcs8", format: "der" }), "holds no PEM key"],
    ["is cut off", newKey().slice(0, 60), "not a whole private key"],
    ["has a second key cut off", newKey() + newKey().slice(0, 60), "not a whole private key"],
    ["is public", ed25519.publicKey.export({ type: "spki", format: "pem" }), "not a whole private key"],
    [
      "is locked",
      ed25519.privateKey.export({ ...pkcs8, cipher: "aes-256-cbc", passphrase: "x" }),
      "passphrase",
    ],
    ["is of another type", ec.export(pkcs8), "of type ec, not Ed25519"],
  ])("one that %s stops the start, also as the second", async (_name, text, cause) => {
    const broken = keyFile(text);
    await expect(startSigning({ permitKey: [keyFile(), broken] })).rejects.toThrow(
      new RegExp(`^--permit-key ${broken} .*${cause}`),
    );
  });

  test("a missing file is named, and a key given in place of a name is not repeated", async () => {
    await expect(startSigning({ permitKey: "absent.pem" })).rejects.toThrow(
      "absent.pem cannot be read: ENOENT",
    );
    await expect(startSigning({ permitKey: newKey() })).rejects.toThrow(/^[^\n]*not the key itself\.$/);
  });

  test("one saved with a byte-order mark, a note and CRLF loads", async () => {
    const saved = `\uFEFFMade in spring\n${newKey()}`.replaceAll("\n", "\r\n");
    expect(await (await startSigning({ permitKey: keyFile(saved) })).permit()).toBeDefined();
  });

  test("the flag can be repeated: the first key signs, and only public parts are listed", async () => {
    const policies = scratchFolder({ "policy.yaml": POLICY });
    const flags = ["--permit-key", keyFile(), "--permit-key", keyFile()];
    const { get, decide } = await spawnService([
      "--policies",
      policies,
      "--audit",
      scratchFolder(),
      ...flags,
    ]);
    const { keys } = (await get("/.well-known/jwks.json")).json;
    expect(keys.map(Object.keys)).toEqual(Array(2).fill(["kty", "crv", "x", "kid", "alg", "use"]));
    expect(decodeProtectedHeader((await decide(payment())).permit).kid).toBe(keys[0].kid);
  });

  test("a broken edit leaves the last good key in force, and shows until it is mended", async () => {
    const key = newKey();
    const permitKey = keyFile(key);
    const service = await startSigning({ permitKey });
    const { verify } = openVerifier({ url: service.url });
    const stale = async () => (await scrape(service))['source_stale{source="permit_key"}'];
    writeFileSync(permitKey, key.slice(0, 40));
    await expect.poll(stale, { timeout: 10_000 }).toBe(1);
    await verify(await service.permit(), PAYMENT);
    writeFileSync(permitKey, key);
    await expect.poll(stale, { timeout: 10_000 }).toBe(0);
  });
});

test("an embedded engine signs too", async () => {
  const policies = scratchFolder({ "policy.yaml": POLICY });
  const engine = await createEngine({ policies, permitKey: keyFile(), timeoutMs: 20_000 });
  onTestFinished(engine.close);
  const { verify } = openVerifier({ keys: engine.permitKeys() });
  const result = await engine.guard(payment(), (args, { permit }) => verify(permit, { action: "pay", args }));
  expect(result).toMatchObject({ status: "completed", value: { jti: result.decision.id } });
});

test("a policy test may name an audience, and needs no key", async () => {
  const tests = { failshut: 1, tests: [{ name: "pays", request: payment(), expect: "allow" }] };
  const folder = scratchFolder({ "policy.yaml": POLICY, "policy.test.yaml": JSON.stringify(tests) });
  expect(await failshut(["test", folder])).toMatchObject({
    code: 0,
    stdout: expect.stringContaining("1 test passed"),
  });
});

describe("the canonical form is that of RFC 8785", () => {
  test("its sample of primitives", () => {
    const input = String.raw`{
      "numbers": [333333333.33333329, 1E30, 4.50, 2e-3, 0.000000000000000000000000001],
      "string": "\u20ac$\u000F\u000aA'\u0042\u0022\u005c\\\"\/",
      "literals": [null, true, false]
    }`;
    expect(canonicalJson(JSON.parse(input))).toBe(
      String.raw`{"literals":[null,true,false],"numbers":[333333333.3333333,1e+30,4.5,0.002,1e-27],"string":"€$\u000f\nA'B\"\\\\\"/"}`,
    );
  });

  test("its order of keys, by UTF-16 code units", () => {
    const sorted = ["\r", "1", "\u0080", "\u00f6", "\u20ac", "\ud83d\ude00", "\ufb33"];
    const text = (keys: string[]) => `{${keys.map((key) => `${JSON.stringify(key)}:0`).join()}}`;
    expect(canonicalJson(JSON.parse(text(sorted.toReversed())))).toBe(text(sorted));
    expect(canonicalJson({ 2: 0, 10: 0 })).toBe(text(["10", "2"]));
  });

  test.each([
    ["8000000000000000", "0"],
    ["0000000000000001", "5e-324"],
    ["7fefffffffffffff", "1.7976931348623157e+308"],
    ["4340000000000000", "9007199254740992"],
    ["4430000000000000", "295147905179352830000"],
    ["44b52d02c7e14af6", "1e+23"],
    ["444b1ae4d6e2ef50", "1e+21"],
    ["3eb0c6f7a0b5ed8c", "9.999999999999997e-7"],
    ["3eb0c6f7a0b5ed8d", "0.000001"],
  ])("its number %s", (bits, text) => {
    expect(canonicalJson(Buffer.from(bits, "hex").readDoubleBE())).toBe(text);
  });
});
