// Usage: node test/prove/soundness.js [--from 0] [--count 10000] [--plant NAME] [--verbose]
// Proves seeded random claims, and compares each result with brute force on the real evaluator. It stops at the first false proof.
import { register } from "node:module";
import { parseArgs } from "node:util";
import { DAY, EDGES, randomCase } from "./random-cases.js";

const { values: flags } = parseArgs({
  options: {
    from: { type: "string", default: "0" },
    count: { type: "string", default: "10000" },
    plant: { type: "string" },
    verbose: { type: "boolean" },
  },
});
if (flags.plant) register("./planted-errors.js", import.meta.url, { data: flags.plant });

const { loadClaims, loadProvable } = await import("../../dist/prove/claims.js");
const { proveClaim, proveNoFurther } = await import("../../dist/prove/prove.js");
const { Solver } = await import("../../dist/prove/solver.js");
const { evaluate, outcomeOf, ruleValues } = await import("../../dist/rules/index.js");

const today = Date.now();
const HOW_FAR = { deny: 0, indeterminate: 0, pending_approval: 1, allow: 2 };
const done = (found, score, kinds) => ({ checks: new Map([["c", { status: "done", found, score, kinds }]]) });
const history = (labels, count) => ({
  session: { labels, counts: new Map([["act", count]]), scores: new Map() },
});
const FACTS = {
  check: [
    done(false, 0, []),
    done(true, 0.5, ["x"]),
    done(true, 0, []),
    { checks: new Map([["c", { status: "unavailable", cause: "late" }]]) },
  ],
  emergency: [{ emergencies: [] }, { emergencies: ["stop"] }, { emergencies: "unread" }],
  user: [{}, { user: { id: "a", claims: {} } }, { user: { id: "b", claims: { k: 1 } } }],
  session: [{}, history([], 0), history(["seen"], 1)],
};

function everyRequest({ places, fact, isDated }) {
  const nothing = { checks: new Map(), lookups: new Map(), session: "absent", emergencies: [] };
  const around = (FACTS[fact] ?? [{}]).flatMap((facts) =>
    (isDated ? [today, today + 20 * DAY] : [today]).map((now) => ({ ...nothing, ...facts, now })),
  );
  return EDGES.flatMap((first) => EDGES.map((second) => [first, second])).flatMap((values) => {
    const sent = { subject: { id: "s", properties: {} }, action: "act", args: {}, context: {} };
    for (const [index, place] of places.entries()) {
      const path = place.split(".");
      if (values[index] !== undefined)
        path.slice(0, -1).reduce((whole, name) => whole[name], sent)[path.at(-1)] = values[index];
    }
    // A required argument that no rule reads still needs a value.
    if (!places.includes("args.a")) sent.args.a = values[1] ?? null;
    return around.map((facts) => ({ sent, facts }));
  });
}

function validated({ policy }, sent) {
  const action = policy.actions.get("act");
  const args = action.args.check(sent.args);
  return args.valid ? { kind: "valid", caller: { id: "a", roles: [] }, sent, action, args } : undefined;
}

function outcomeUnder(provable, { sent, facts }) {
  const request = validated(provable, sent);
  if (!request) return "deny";
  const verdict = evaluate(request, facts);
  return verdict.charges?.some(({ amount, max }) => amount > max) ? "deny" : outcomeOf(verdict);
}

const files = (document) => [{ path: "policy.json", text: JSON.stringify(document) }];

/** Gives how to prove a case, and a request that breaks it, if brute force knows one. */
async function loadComparison(written) {
  const { provable: next } = await loadProvable({ files: files(written.policy) });
  const { provable: old } = next ? await loadProvable({ files: files(written.old) }) : {};
  if (!old) return undefined;
  const breach = everyRequest(written).find(
    (asked) => HOW_FAR[outcomeUnder(next, asked)] > HOW_FAR[outcomeUnder(old, asked)],
  );
  return { prove: (options) => proveNoFurther(next, old, options), breach };
}

/** The claims that tempt a false proof are those that few requests break, so brute force chooses the outcome. */
async function loadClaim(written) {
  const tests = files({
    failshut: 1,
    claims: [{ id: "claim", actions: ["act"], when: written.when, never: ["allow"] }],
  });
  const { claimed } = await loadClaims({ files: files(written.policy), tests });
  if (!claimed) return undefined;
  const [claim] = claimed.claims;
  const byOutcome = Object.fromEntries(Object.keys(HOW_FAR).map((outcome) => [outcome, []]));
  for (const asked of everyRequest(written)) {
    const request = validated(claimed.withClaims, asked.sent);
    if (
      request &&
      ruleValues(request, asked.facts).some(({ id, value }) => id === claim.rule && value === "true")
    )
      byOutcome[outcomeUnder(claimed.provable, asked)].push(asked);
  }
  const rarestFirst = Object.entries(byOutcome).sort(([, a], [, b]) => a.length - b.length);
  const rarest = rarestFirst.find(([, requests]) => requests.length > 0);
  if (!rarest) return undefined;
  const [outcome, [breach]] = written.isMeantFalse
    ? rarest
    : rarestFirst[written.choice % Math.max(1, rarestFirst.indexOf(rarest))];
  return {
    prove: (options) => proveClaim(claimed, { ...claim, never: [outcome] }, options),
    never: outcome,
    breach,
  };
}

async function loadedCase(seed) {
  for (let attempt = 0; attempt < 64; attempt++) {
    const written = randomCase(seed, attempt, today);
    const loaded = await (written.old ? loadComparison(written) : loadClaim(written));
    if (loaded) return { ...written, ...loaded };
  }
  throw new Error(`No case for the seed ${seed} loads.`);
}

const solver = await Solver.load();
const tally = { proved: 0, refuted: 0, undecided: 0, late: 0, knownFalse: 0 };
let falseProof;
for (let seed = Number(flags.from); seed < Number(flags.from) + Number(flags.count) && !falseProof; seed++) {
  const loaded = await loadedCase(seed);
  const proof = await loaded.prove({ solver, timeoutMs: 20_000, today, texts: [], examples: 0 });
  tally[proof.status]++;
  if (proof.cause === "late") tally.late++;
  if (loaded.breach) tally.knownFalse++;
  if (loaded.breach && proof.status === "proved") falseProof = { seed, ...loaded };
  if (flags.verbose && proof.status === "undecided")
    console.error(JSON.stringify({ seed, proof, ...loaded }));
}
await solver.close();
const { user, system } = process.cpuUsage();
console.log(JSON.stringify({ ...tally, cpuSeconds: Math.round((user + system) / 1e5) / 10, falseProof }));
process.exitCode = falseProof ? 1 : 0;
