import { expect, test } from "vitest";
import { ask } from "../support/requests.js";
import { startService } from "../support/service.js";
import { onEachStore } from "../support/stores.js";

const policy = `
failshut: 1
actions:
  wire:
    runFields: [amount, to, pin, note]
    args:
      type: object
      properties: {amount: {type: number}, to: {type: string}, iban: {type: string}, note: {type: string}, pin: {type: string, writeOnly: true}}
  sign: {args: {type: object}}
checks:
  personal: {kind: pii, kinds: [email]}
rules:
  - {id: open, effect: allow, actions: ["*"]}
  - {id: scrub, effect: redact, actions: [wire], redact: [personal]}
  - {id: large, effect: require_approval, actions: [wire], when: args.amount > 100, approval: {roles: [finance]}}
  - {id: contracts, effect: require_approval, actions: [sign], approval: {roles: [legal], pendingFor: 2h}}
  - {id: costly, effect: require_approval, actions: [sign], when: has(args.cost), approval: {roles: [finance], pendingFor: 2h}}
`;
const credentials = {
  app: ["caller"],
  fay: ["reviewer", "finance"],
  fred: ["reviewer", "finance"],
  lee: ["reviewer", "legal"],
  boss: ["admin"],
};
const options = { policy, credentials };

async function pagesOf(service, query: string, as = "fay") {
  const pages: any[] = [];
  do {
    const reply = await service.get(`${query}&after=${pages.at(-1)?.next ?? ""}`, { as });
    expect(reply.status, reply.text).toBe(200);
    pages.push(reply.json);
  } while (pages.at(-1).next);
  return pages;
}
const amountsIn = (pages: any[]) => pages.flatMap((page) => page.approvals.map(({ args }) => args.amount));

onEachStore((start) => {
  test("a reviewer's own are found among others', most urgent first, with one total on every page", async () => {
    const service = await start(options);
    const ids: string[] = [];
    for (const amount of [101, 102, 103, 104, 105, 106]) {
      ids.push((await service.decide(ask("wire", { amount }))).approval.id);
      await service.decide(ask("sign", { amount }));
    }
    await service.vote("approve", ids[2]!, "fred");

    const mine = await pagesOf(service, "/approvals?mine=true&order=expiring&limit=2");
    const ends = mine.flatMap((page) => page.approvals.map(({ expiresAt }) => Date.parse(expiresAt)));
    expect(amountsIn(mine).toSorted((a, b) => a - b)).toEqual([101, 102, 104, 105, 106]);
    expect(ends).toEqual(ends.toSorted((a, b) => a - b));
    expect(mine.map(({ total, partial }) => partial ?? total)).toEqual([5, 5, 5]);
    const pending = await pagesOf(service, "/approvals?status=pending&limit=4");
    expect(pending.map(({ total, partial }) => partial ?? total)).toEqual([11, 11, 11]);
  });

  test("a request is no longer mine once my rule has its quorum", async () => {
    const service = await start(options);
    const { id } = (await service.decide(ask("sign", { cost: 5 }))).approval;
    const waitsFor = async (as: string) => (await service.get("/approvals?mine=true", { as })).json.total;
    expect(await waitsFor("fred")).toBe(1);
    const { requirements } = (await service.vote("approve", id, "fay")).json;
    expect(requirements.map(({ rule, voters }) => [rule, voters]).sort()).toEqual([
      ["contracts", []],
      ["costly", ["fay"]],
    ]);
    expect([await waitsFor("fay"), await waitsFor("fred"), await waitsFor("lee")]).toEqual([0, 0, 1]);
  });

  test("a search finds what a reviewer may see, and nothing else", async () => {
    const service = await start(options);
    await service.decide(ask("wire", { amount: 250, to: 'Ærø "Ltd"', pin: "zq77", note: "zed@example.com" }));
    await service.decide(ask("sign", { amount: 1 }, { subject: { id: "lawyer-bot" } }));
    const found = async (query: Record<string, string>) =>
      amountsIn(await pagesOf(service, `/approvals?${new URLSearchParams(query).toString()}`));
    expect(await found({ q: 'ærø "ltd' })).toEqual([250]);
    expect(await found({ action: "sign" })).toEqual([1]);
    expect(await found({ subject: "lawyer-bot" })).toEqual([1]);
    for (const query of [
      { subject: "lawyer" },
      { q: "zq77" },
      { q: "zed@" },
      { q: "quorum" },
      { action: "sign", q: "Ltd" },
    ])
      expect(await found(query as Record<string, string>)).toEqual([]);
  });

  test("a run keeps its `runFields`, without what is hidden or redacted, also once it is settled", async () => {
    const service = await start(options);
    const args = { amount: 25, to: "x".repeat(600), iban: "DE89", pin: "zq77", note: "zed@example.com" };
    const { run } = await service.decide(
      ask("wire", args, { runKey: "a", requestId: "a", accepts: ["replace_args"] }),
    );
    await service.decide(ask("wire", { amount: 80, to: "Globex" }, { runKey: "b" }));
    const fields = {
      amount: 25,
      to: `${"x".repeat(500)}…`,
      pin: "[hidden]",
      note: expect.not.stringContaining("zed"),
    };
    expect((await service.get(`/runs/${run.id}`, { as: "boss" })).json.fields).toEqual(fields);

    await service.post("/runs/report", { requestId: "a", status: "completed" }, { as: "app" });
    const list = async (query: string) => (await service.get(`/runs?${query}`, { as: "boss" })).json;
    const [settled] = (await list("status=completed")).runs;
    expect([settled.fields, settled.resource]).toEqual([fields, undefined]);
    expect(await list("q=globex")).toMatchObject({ total: 1, runs: [{ runKey: "b" }] });
    expect(await list("limit=1")).toMatchObject({ total: 2, next: expect.any(String) });
    expect(await list("action=sign")).toEqual({ total: 0, runs: [] });
  });

  test("a rejection's message reaches the caller, and its comment only the trail", async () => {
    const service = await start(options);
    const request = ask("wire", { amount: 500 });
    const { id } = (await service.decide(request)).approval;
    const words = { comment: "Smells of fraud", message: "Ask for an invoice first." };
    expect((await service.post(`/approvals/${id}/approve`, words, { as: "fay" })).status).toBe(400);
    expect((await service.post(`/approvals/${id}/reject`, words, { as: "fay" })).json.ended).toMatchObject(
      words,
    );
    const decision = await service.decide(request);
    expect(decision.reason).toEqual({ code: "approval_rejected", message: words.message });
    expect(
      JSON.stringify(decision) + (await service.get(`/approvals/${id}`, { as: "app" })).text,
    ).not.toContain("fraud");
    expect(await service.trail()).toContainEqual(expect.objectContaining({ event: "vote", ...words }));
  });
});

test("a page reads only so much of a backlog, says so, and its cursor leads to the rest", async () => {
  const service = await startService(options);
  const evaluations = Array.from({ length: 550 }, (_, amount) => ask("wire", { amount: amount + 101 }));
  for (const id of ["one", "two"])
    await service.post(
      "/decide/batch",
      { requests: evaluations.map((each) => ({ ...each, subject: { id } })) },
      { as: "app" },
    );
  await service.decide(ask("sign", { amount: 7 }));

  expect((await service.get("/approvals?status=pending&limit=1", { as: "lee" })).json.total).toBe(1101);
  expect(await pagesOf(service, "/approvals?mine=true&order=expiring", "lee")).toMatchObject([
    { approvals: [], total: 0, partial: true },
    { approvals: [{ action: "sign" }], total: 1 },
  ]);
});
