import { mkdirSync, readdirSync, rmSync, statSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect, onTestFinished, test, vi } from "vitest";
import { createEngine } from "../../src/engine/index.js";
import { RecordFiles } from "../../src/recording/files.js";
import { sha256 } from "../../src/protocol/digest.js";
import { scrape } from "../server/scrape.js";
import { answers, checkService } from "../support/check-service.js";
import { startIssuer } from "../support/oidc.js";
import { ask, codeOf } from "../support/requests.js";
import { scratchFolder } from "../support/scratch.js";
import { startService } from "../support/service.js";
import { KEY, recorded, replayed, textIn } from "./rig.js";

const OPEN = `
failshut: 1
actions: {note: {args: {type: object}}}
rules: [{id: all, effect: allow, actions: ["*"]}]
`;

test("no secret, user token or `writeOnly` value is in a record, wherever it was", async () => {
  const issuer = await startIssuer();
  onTestFinished(() => issuer.close());
  const vault = await checkService(answers({ owner: "ann", code: "lookup-write-only", note: KEY }));
  const policy = `
failshut: 1
checks: {bait: {kind: canary, sha256: [${sha256("canary-0123456789")}]}}
facts:
  box:
    url: "${vault.url}/{phrase}"
    params: {phrase: args.phrase}
    timeout: 10s
    schema: {properties: {owner: {}, note: {}, code: {writeOnly: true}}}
actions:
  note: {args: {type: object}}
  open: {args: {properties: {phrase: {type: string, writeOnly: true}, pin: {type: integer, writeOnly: true}, why: {}}}}
rules:
  - {id: notes, effect: allow, actions: [note], when: '!checks.bait.found'}
  - {id: own, effect: allow, actions: [open], when: facts.box.owner == "ann"}
`;
  const userToken = await issuer.sign({ sub: "ann", api: KEY });
  const encoded = Buffer.from(`the key is ${KEY}`).toString("base64");
  const hex = Buffer.from(KEY).toString("hex");
  const requests = [
    ask("note", { text: `use ${KEY} for it`, list: [[KEY]], kept: "plain-text" }),
    ask("note", { nested: { [KEY]: 1 } }),
    ask("note", { [KEY]: 1 }),
    ask("note", { encoded, hex, short: "x://u:p@h" }),
    ask("note", { text: "found canary-0123456789 here" }),
    ask("note", { db_password: "named-secret", again: "it is named-secret" }),
    ask(
      "note",
      {},
      { subject: { id: KEY }, resource: { id: KEY }, context: { KEY }, session: KEY, runKey: KEY },
    ),
    ask("note", {}, { userToken, result: { echo: userToken, KEY } }),
    ask("note", { copy: "not-even-a-jwt" }, { userToken: "not-even-a-jwt" }),
    ask("open", { phrase: "open-sesame", pin: 987_654_321, why: "I said open-sesame" }, { userToken }),
    ask("open", { phrase: "open-sesame", pin: "invalid-pin" }),
    ask(KEY, { text: KEY }),
    ask("note", {
      headers: { authorization: ["listed-secret"] },
      password: 48_151_623,
      secret: { value: "boxed-secret" },
    }),
    ask("note", { passwords: ["plural-secret"], apiKeys: { a: "keyed-secret" }, max_tokens: 7_654_321 }),
    ask("note", { credentials: "granted-secret" }),
    ask("open", { phrase: "open-sesame", pn: "misspelt-secret" }),
    ask("open", { phrase: "open-sesame", pin: 987_654_321 }, { result: ["It is 987654321.", 987_654_321] }),
  ];
  const { folder, decisions } = await recorded(
    { policy, userIssuer: issuer.url, userAudience: "failshut" },
    requests,
  );
  expect(codeOf(decisions[9])).toBe("allowed");
  const text = textIn(folder);
  expect(
    text
      .trim()
      .split("\n")
      .map((line) => JSON.parse(line).id),
  ).toEqual(decisions.map(({ id }) => id));
  expect(text).toContain("plain-text");
  expect(text).toContain('"max_tokens":7654321');
  const planted = [KEY, encoded, userToken, "canary-0123456789", "named-secret", "not-even-a-jwt"];
  planted.push("listed-secret", "48151623", "boxed-secret", "misspelt-secret");
  planted.push("plural-secret", "keyed-secret", "granted-secret");
  planted.push(hex, "u:p@h", "open-sesame", "987654321", "invalid-pin", "lookup-write-only");
  expect(planted.filter((secret) => text.includes(secret))).toEqual([]);
  expect(statSync(join(folder, readdirSync(folder)[0]!)).mode & 0o777).toBe(0o600);
  expect((await replayed(folder, policy)).findings.changed.count).toBe(0);
});

test("an embedded engine records the request as it was decided, whatever the action does to it", async () => {
  const [policies, record] = [scratchFolder({ "policy.yaml": OPEN }), scratchFolder()];
  const gate = await createEngine({ policies, record, timeoutMs: 20_000 });
  const request = { subject: { id: "bot" }, action: "note", args: { list: ["before"] } };
  await gate.guard(request, (args: any) => void (args.list[0] = request.args.list[0] = "after"));
  await gate.close();
  expect(JSON.parse(textIn(record)).request.args).toEqual({ list: ["before"] });
});

test("a request too large to copy is recorded as undecidable", async () => {
  const { folder } = await recorded({ policy: OPEN }, [ask("note", { text: "a ".repeat(200_000) })]);
  expect(textIn(folder).length).toBeLessThan(1000);
  expect((await replayed(folder, OPEN)).results).toEqual(["lacks a masked value"]);
});

test("a folder that cannot be written drops records, changes no decision, and is used again when it can", async () => {
  const record = join(scratchFolder(), "records");
  const service = await startService({ policy: OPEN, record });
  const counted = (result: string) =>
    expect.poll(async () => (await scrape(service))[`records_total{result="${result}"}`], {
      timeout: 20_000,
    });
  rmSync(record, { recursive: true });
  writeFileSync(record, "");
  expect(codeOf(await service.decide(ask("note")))).toBe("allowed");
  await counted("dropped").toBe(1);
  rmSync(record);
  await service.decide(ask("note"));
  await counted("written").toBe(1);
  expect((await replayed(record, OPEN)).results).toEqual(["same"]);
});

test("a stalled disk fills the queue and no more, and decisions go on", async () => {
  let release!: (written: boolean) => void;
  const stalled = new Promise<boolean>((resolve) => (release = resolve));
  const append = vi.spyOn(RecordFiles.prototype, "append").mockReturnValue(stalled);
  onTestFinished(() => append.mockRestore());
  const service = await startService({ policy: OPEN, record: scratchFolder() });
  onTestFinished(() => release(false));
  const request = ask("note", { text: "a ".repeat(125_000) });
  for (let sent = 0; sent < 70; sent++) expect(codeOf(await service.decide(request))).toBe("allowed");
  // The queue being written and the one behind it each hold up to 31 of these.
  const dropped = (await scrape(service))['records_total{result="dropped"}'];
  expect(dropped).toBeGreaterThanOrEqual(70 - 2 * 31);
  expect(dropped).toBeLessThan(70 - 31);
});

test("the folder stays within its size and age, and other files in it are left alone", async () => {
  const old = "20200101T000000000Z-0123456789ab.records.jsonl";
  const folder = scratchFolder({ [old]: "{}\n", "notes.jsonl": "" });
  const store = await RecordFiles.open({ folder, maxMb: 1, onFailure: (cause) => expect.fail(cause) });
  expect(readdirSync(folder)).toEqual(["notes.jsonl"]);
  for (let line = 0; line < 100; line++) {
    await store.append(Buffer.from(`${String(line).padEnd(30_000)}\n`));
    expect(textIn(folder).length).toBeLessThanOrEqual(2 ** 20);
  }
  await store.close();
  expect(textIn(folder).length).toBeGreaterThan(0.8 * 2 ** 20);
  expect(textIn(folder)).toContain("99 ");
});

test("a start is refused if records cannot be kept, or would lie in the trail's folder", async () => {
  const folder = scratchFolder({ file: "" });
  mkdirSync(join(folder, "audit"));
  await expect(startService({ policy: OPEN, record: join(folder, "file") })).rejects.toThrow(
    "cannot be written",
  );
  const audit = join(folder, "audit");
  await expect(startService({ policy: OPEN, record: `${audit}/`, audit })).rejects.toThrow(
    "apart from the trail",
  );
});

test("each team's records are replayed apart", async () => {
  const record = scratchFolder();
  const credentials = { "shop-bot": ["shop:caller"] };
  const service = await startService({ policy: OPEN, teams: { shop: OPEN }, credentials, record });
  await service.team("shop").decide(ask("note"));
  await service.close();
  expect((await replayed(record, OPEN, "shop")).results).toEqual(["same"]);
  await expect(replayed(record, OPEN)).rejects.toThrow("`shop`: name one with --team");
});
