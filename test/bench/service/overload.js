import { setTimeout as sleep } from "node:timers/promises";
import { post, startFailshut, startRedis } from "./contenders.js";
import { figure, judge, median, report, withSpread } from "./figures.js";
import { headOf, isDecided, isTimely, openFlood, socketTo } from "./flood.js";
import { saturate } from "./load.js";
import { LOAD_CORE, SERVER_CORE } from "./processes.js";

export const COSTLY_POLICY = `
failshut: 1
actions:
  compare: {args: {type: object, required: [list], properties: {list: {type: array, items: {type: number}}}}}
rules:
  - {id: ordered, effect: allow, actions: [compare], when: "args.list.all(a, args.list.all(b, a >= b || b >= a))"}
`;

const comparing = (length) => ({
  subject: { id: "agent" },
  action: "compare",
  args: { list: Array.from({ length }, (_, index) => index) },
});

/** The server with requests that each take it about 3 ms. */
export async function withCostlyRequests(server) {
  const trial = { ...server, requests: [comparing(150)] };
  await saturate(trial, { seconds: 1, connections: 8 });
  const ms = 1000 / (await saturate(trial, { seconds: 1, connections: 8 }));
  return { ...server, requests: [comparing(Math.round(150 * Math.sqrt(3 / ms)))] };
}

async function underFlood(name, server, targets, seconds) {
  await saturate(server, { seconds: 2 });
  for (const [times, atLeast] of targets) {
    const capacity = await saturate(server, { seconds: 3 });
    const flood = await openFlood(server);
    const during = await flood.send({ rate: times * capacity, seconds });
    await flood.send({ rate: capacity / 2, seconds: 2 });
    const after = await flood.send({ rate: capacity / 2, seconds: 1 });
    await flood.close();

    const served = (answers) => answers.filter(isDecided).filter(isTimely).length;
    const refused = during.filter(({ code }) => code === "overloaded");
    const blamed = during.filter(({ code }) => code.endsWith("_unavailable"));
    report(`${name}: can serve a second`, `${figure(capacity)}, and is offered ${times} times that`);
    judge("  share of that rate decided in time", served(during) / seconds / capacity, { atLeast });
    report(
      "  median ms to a refusal",
      refused.length > 0 ? figure(median(refused.map(({ ms }) => ms))) : "none",
    );
    report(
      "  share that found no connection",
      figure(during.filter(({ code }) => code === "lost").length / during.length),
    );
    judge("  blamed on a dependency", blamed.length, { atMost: 0 });
    judge("  share decided in time two seconds after", served(after) / after.length, { atLeast: 0.99 });
  }
  await server.stop();
}

export async function overload({ seconds }) {
  const costly = await withCostlyRequests(await startFailshut({ policy: COSTLY_POLICY }));
  const targets = [
    [2, 0.7],
    [5, 0.6],
  ];
  await underFlood("3 ms decisions", costly, targets, seconds);
  await underFlood("the cheapest", await startFailshut(), [[2, 0.6]], seconds);
}

const LARGE = 3.9e6;

/** The reason code of the answer to `body`, of which only `sent` bytes come before `rest` resolves. */
async function upload(server, body, sent = body.length, rest = Promise.resolve()) {
  const socket = socketTo(server);
  const answer = new Promise((resolve) => {
    socket.on("data", (text) => resolve(/"code":"(\w+)"/.exec(text)?.[1] ?? "unclear"));
    socket.on("error", () => resolve("hung up")).on("close", () => resolve("hung up"));
  });
  socket.write(headOf("/decide", body.length));
  socket.write(body.subarray(0, sent));
  await rest;
  socket.write(body.subarray(sent));
  return answer.finally(() => socket.destroy());
}

export async function largeBodies() {
  const server = await startFailshut({ env: { NODE_OPTIONS: "--max-old-space-size=256" } });
  const usual = server.requests.find(({ args }) => args.amount === 6);
  const bodyWith = (filler) => Buffer.from(JSON.stringify({ ...usual, context: { filler } }));
  const text = bodyWith("x".repeat(LARGE));
  const objects = bodyWith(Array.from({ length: LARGE / 3 }, () => ({})));

  async function attempt(name, count, send) {
    const answers = Promise.all(Array.from({ length: count }, send));
    await sleep(1000);
    const { reason } = await post(server, usual);
    const residentMb = server.residentMb();
    const codes = await answers;
    const counts = [...new Set(codes)].map(
      (code) => `${codes.filter((each) => each === code).length} ${code}`,
    );
    report(name, `${counts.join(", ")}; ${figure(residentMb)} MB; a small request meanwhile: ${reason.code}`);
    judge("  with no clear answer", codes.filter((code) => ["unclear", "hung up"].includes(code)).length, {
      atMost: 0,
    });
  }
  await attempt("40 texts of 3.9 MB", 40, () => upload(server, text));
  await attempt("40 bodies of 1.3 million objects", 40, () => upload(server, objects));
  await attempt("300 uploads that stall at 3 MB", 300, () => upload(server, text, 3e6, sleep(4000)));
  report("one more, afterwards", await upload(server, text));
  await server.stop();
}

export async function oneSession({ rounds }) {
  const redis = await startRedis();
  const policy = `failshut: 1
actions: {step: {consequence: none}}
rules: [{id: few, effect: allow, actions: [step], when: session.counts.step < 1000}]`;
  const flags = ["--redis", redis.url];
  const replicas = await Promise.all(
    [SERVER_CORE, LOAD_CORE].map((core) => startFailshut({ policy, flags, core })),
  );
  const results = [];
  for (let round = 0; round <= rounds; round++) {
    const requests = [{ subject: { id: "agent" }, action: "step", session: `round-${round}` }];
    const floods = await Promise.all(replicas.map((replica) => openFlood({ ...replica, requests }, 300)));
    const lists = await Promise.all(floods.map((flood) => flood.send({ rate: 300_000, seconds: 0.001 })));
    await Promise.all(floods.map((flood) => flood.close()));
    results.push(lists.flat());
  }
  const undecided = results.map((answers) => 600 - answers.filter(isDecided).filter(isTimely).length);
  report(
    "600 calls at once on two replicas, ms",
    withSpread(results.map((answers) => Math.max(...answers.map(({ ms }) => ms)))),
  );
  report("  not decided, just after the start", undecided[0]);
  judge("  not decided, at worst after that", Math.max(...undecided.slice(1)), { atMost: 0 });
  await Promise.all([redis, ...replicas].map((server) => server.stop()));
}
