import { describe, expect, test } from "vitest";
import { ReplicaRecords } from "../../src/state/index.js";
import { failshut } from "../support/command.js";
import { ask, codeOf } from "../support/requests.js";
import { scratchFolder } from "../support/scratch.js";
import { startService, tokenOf } from "../support/service.js";
import { startWithClock } from "../support/stores.js";

const policy = `
failshut: 1
emergencies: {freeze: {roles: [admin], actions: [pay], maxDuration: 1h}}
actions:
  pay: {}
  wire: {args: {properties: {note: {type: string}}}}
rules:
  - {id: all, effect: allow, actions: ["*"]}
  - {id: review, effect: require_approval, actions: [wire]}
  - {id: frozen, effect: deny, actions: [pay], when: 'emergency("freeze")'}
`;

async function start(options: object = { policy }) {
  const service = await startService(options);
  const env = { FAILSHUT_URL: service.url, FAILSHUT_TOKEN: tokenOf("admin") };
  async function run(...args: string[]) {
    const { code, stdout, stderr } = await failshut(args, { env });
    expect({ code, stderr }).toEqual({ code: 0, stderr: "" });
    return stdout;
  }
  return { ...service, run };
}

test("`approvals` shows hidden characters, and settles a request", async () => {
  const { decide, run } = await start();
  const request = ask("wire", { note: "pay\u202egnp\u001b[2J" });
  const { id } = (await decide(request)).approval;
  for (const shown of [await run("approvals", "list"), await run("approvals", "show", id)]) {
    expect(shown).toContain(id);
    expect(shown).toContain(String.raw`pay\u202egnp\u001b[2J`);
  }
  await run("approvals", "approve", id, "--comment", "Checked");
  expect(JSON.parse(await run("approvals", "list", "--status", "approved", "--json"))).toMatchObject([
    { id },
  ]);
  expect(codeOf(await decide(request))).toBe("approved");
});

test("`approvals list` lets no long value crowd out the rest", async () => {
  const { decide, run } = await start({ policy: policy.replace("{note:", "{amount: {type: number}, note:") });
  await decide(ask("wire", { note: "x".repeat(200), amount: 123 }, { subject: { id: "s".repeat(200) } }));
  expect(await run("approvals", "list")).toMatch(
    / s{60}… \(cut\) +wire +\{"amount":123,"note":"x+… \(cut\)\n/,
  );
});

test("`approvals` counts no more votes for a rule than it needs", async () => {
  const { decide, run, vote } = await start({
    policy: `${policy}  - {id: two, effect: require_approval, actions: [wire], approval: {quorum: 2}}`,
    credentials: { bot: ["caller"], admin: ["reviewer"], other: ["reviewer"] },
  });
  const { id } = (await decide(ask("wire", {}))).approval;
  await vote("approve", id, "other");
  expect((await run("approvals", "approve", id)).match(/\d of \d/g)).toEqual(["1 of 1", "2 of 2"]);
  expect(codeOf(await decide(ask("wire", {})))).toBe("approved");
});

test("`runs` lists a run, and resolving it frees its lock", async () => {
  const { decide, run } = await start();
  const { id } = (await decide(ask("pay", {}, { runKey: "first" }))).run;
  expect(await run("runs", "list", "--status", "running")).toContain(id);
  expect(codeOf(await decide(ask("pay", {}, { runKey: "second" })))).toBe("duplicate");
  await run("runs", "resolve", id, "--status", "failed");
  expect(codeOf(await decide(ask("pay", {}, { runKey: "second" })))).toBe("allowed");
});

test("`runs` shows a report that contradicts a settlement", async () => {
  const { decide, post, run } = await start();
  const { id } = (await decide(ask("pay", {}, { runKey: "first", requestId: "r" }))).run;
  await decide(ask("pay", {}, { runKey: "other", subject: { id: "other" } }));
  await run("runs", "resolve", id, "--status", "failed");
  await post("/runs/report", { requestId: "r", status: "completed" });
  expect(await run("runs", "list", "--disputed")).toMatch(/KEY\n\w+ +failed \(disputed\).*first\n$/);
  expect(await run("runs", "show", id)).toContain("the caller reported completed");
});

test("`emergency` starts, lists and ends one", async () => {
  const { decide, run } = await start();
  await run("emergency", "start", "freeze", "--reason", "Card fraud", "--for", "30m");
  expect(await run("emergency", "list")).toMatch(/freeze.*in force.*Card fraud/);
  await run("emergency", "start", "freeze", "--reason", "Drill", "--for", "5m");
  expect(await run("emergency", "list")).toMatch(
    /in force, ends in (29|30)m.*\n.*admin: Card fraud\n.*in [45]m.*Drill/,
  );
  expect(codeOf(await decide(ask("pay")))).toBe("denied_by_rule");
  await run("emergency", "end", "freeze");
  expect(codeOf(await decide(ask("pay")))).toBe("allowed");
});

test("`emergency start` fails if a replica may not obey, and names it", async () => {
  const { url, store, decide } = await startWithClock({ policy });
  await new ReplicaRecords(store).put(
    { id: "other-1", source: "files", problem: "Broken." },
    performance.now() + 5000,
  );
  const env = { FAILSHUT_URL: url, FAILSHUT_TOKEN: tokenOf("admin") };
  expect(await failshut(["emergency", "start", "freeze", "--reason", "Fraud"], { env })).toMatchObject({
    code: 1,
    stdout: expect.stringMatching(/in force.*\n  not confirmed by other-1/),
    stderr: expect.stringContaining("not every replica"),
  });
  expect(codeOf(await decide(ask("pay")))).toBe("denied_by_rule");
});

test("`policy publish` tells what a version newly lets through", async () => {
  const { run } = await start({ policies: "store" });
  const publish = (text: string, ...flags: string[]) =>
    run("policy", "publish", scratchFolder({ "policy.yaml": text }), ...flags);
  await publish(policy, "--activate");
  expect(await publish(`${policy}  - {id: no-pay, effect: deny, actions: [pay]}\n`)).toContain(
    "Nothing gets further",
  );
  expect(
    await publish(policy.replace("actions: [wire]", "actions: [wire], when: has(args.note)"), "--activate"),
  ).toMatch(/It is active[^]*gets allow \(allowed\), where it got pending_approval.*\n.*"action":"wire"/);
});

test("`policy` publishes, compares, shadows, activates and rolls back", async () => {
  const { decide, run } = await start({ policies: "store" });
  await run("policy", "publish", scratchFolder({ "policy.yaml": policy }), "--activate");
  const stricter = scratchFolder({
    "policy.yaml": `${policy}  - {id: no-pay, effect: deny, actions: [pay]}\n`,
  });
  const version = JSON.parse(await run("policy", "publish", stricter, "--json")).version.slice(0, 12);
  expect(await run("policy", "diff", version)).toContain("no-pay");
  await run("policy", "shadow", version);
  expect(await run("policy", "list")).toMatch(new RegExp(`${version} +shadow`));
  await run("policy", "activate", version);
  expect(await run("policy", "show")).toContain("id: no-pay");
  expect(codeOf(await decide(ask("pay")))).toBe("denied_by_rule");
  await run("policy", "rollback");
  expect(codeOf(await decide(ask("pay")))).toBe("allowed");
});

test("`policy` drops an emergency in force only with --force, and keeps to --expect", async () => {
  const { decide, run, url } = await start({ policies: "store" });
  await run("policy", "publish", scratchFolder({ "policy.yaml": policy }), "--activate");
  await run("emergency", "start", "freeze", "--reason", "Card fraud");
  const without = scratchFolder({ "policy.yaml": policy.replace(/^.*"?freeze.*\n/gm, "") });
  const publish = (...flags: string[]) =>
    failshut([
      "policy",
      "publish",
      without,
      "--activate",
      "--url",
      url,
      "--token",
      tokenOf("admin"),
      ...flags,
    ]);
  expect(await publish()).toMatchObject({ code: 1, stderr: expect.stringContaining("`freeze`") });
  expect(await publish("--force", "--expect", "0000")).toMatchObject({
    code: 1,
    stderr: expect.stringContaining("expected"),
  });
  expect(codeOf(await decide(ask("pay")))).toBe("denied_by_rule");
  expect(await publish("--force")).toMatchObject({
    code: 0,
    stdout: expect.stringContaining("It is active."),
  });
  expect(codeOf(await decide(ask("pay")))).toBe("allowed");
});

describe("a command that cannot do its work says why", () => {
  test("without a token, with an unknown id, and without a service", async () => {
    const { url, server } = await start();
    const show = (...flags: string[]) => failshut(["approvals", "show", "unknown", "--url", url, ...flags]);
    const listing = await failshut(["approvals", "list", "--url", url]);
    expect(listing).toMatchObject({ code: 1, stderr: expect.stringContaining("FAILSHUT_TOKEN") });
    expect(await show("--token", tokenOf("admin"))).toMatchObject({
      code: 1,
      stderr: expect.stringContaining("approval"),
    });
    await server.close();
    expect(await show()).toMatchObject({ code: 1, stderr: expect.stringContaining(url) });
  });
});
