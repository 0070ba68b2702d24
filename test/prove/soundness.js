// Usage: node test/prove/soundness.js [--from 0] [--count 10000] [--plant NAME] [--verbose]
// Proves seeded random claims, and tries every proved one on the real evaluator. It stops at the first false proof.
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

function* everyRequest({ places, fact, isDated }) {
  const nothing = { checks: new Map(), lookups: new Map(), session: "absent", emergencies: [] };
  const around = (FACTS[fact] ?? [{}]).flatMap((facts) =>
    (isDated ? [today, today + 20 * DAY] : [today]).map((now) => ({ ...nothing, ...facts, now })),
  );
  for (const values of EDGES.flatMap((first) => EDGES.map((second) => [first, second]))) {
    const sent = { subject: { id: "s", properties: {} }, action: "act", args: {}, context: {} };
    for (const [index, place] of places.entries()) {
      const path = place.split(".");
      if (values[index] !== undefined)
        path.slice(0, -1).reduce((whole, name) => whole[name], sent)[path.at(-1)] = values[index];
    }
    // A required argument that no rule reads still needs a value.
    if (!places.includes("args.a")) sent.args.a = values[1] ?? null;
    for (const facts of around) yield { sent, facts };
  }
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

/** How to prove a case, and how to tell that a request breaks it. */
async function load({ policy, old, claim }) {
  const tests = claim ? files({ failshut: 1, claims: [claim] }) : [];
  const { claimed } = await loadClaims({ files: files(policy), tests });
  if (!claimed) return undefined;
  if (old) {
    const { provable: earlier } = await loadProvable({ files: files(old) });
    const breaks = (asked) =>
      HOW_FAR[outcomeUnder(claimed.provable, asked)] > HOW_FAR[outcomeUnder(earlier, asked)];
    return earlier && { prove: (options) => proveNoFurther(claimed.provable, earlier, options), breaks };
  }
  const [{ rule, never }] = claimed.claims;
  const breaks = (asked) => {
    if (!never.includes(outcomeUnder(claimed.provable, asked))) return false;
    const request = validated(claimed.withClaims, asked.sent);
    return (
      request && ruleValues(request, asked.facts).some(({ id, value }) => id === rule && value === "true")
    );
  };
  return { prove: (options) => proveClaim(claimed, claimed.claims[0], options), breaks };
}

async function loadedCase(seed) {
  for (let attempt = 0; attempt < 64; attempt++) {
    const written = randomCase(seed, attempt, today);
    const loaded = await load(written);
    if (loaded) return { written, ...loaded };
  }
  throw new Error(`No case for the seed ${seed} loads.`);
}

function firstBreach({ written, breaks }) {
  for (const asked of everyRequest(written)) if (breaks(asked)) return asked;
  return undefined;
}

const solver = await Solver.load();
const tally = { proved: 0, refuted: 0, undecided: 0, late: 0 };
let falseProof;
for (let seed = Number(flags.from); seed < Number(flags.from) + Number(flags.count) && !falseProof; seed++) {
  const loaded = await loadedCase(seed);
  const proof = await loaded.prove({ solver, timeoutMs: 5000, today, texts: [], examples: 0 });
  tally[proof.status]++;
  if (proof.cause === "late") tally.late++;
  const breach = proof.status === "proved" && firstBreach(loaded);
  if (breach) falseProof = { seed, ...loaded.written, breach };
  if (flags.verbose && proof.status === "undecided")
    console.error(JSON.stringify({ seed, proof, isFalse: Boolean(firstBreach(loaded)), ...loaded.written }));
}
await solver.close();
const { user, system } = process.cpuUsage();
console.log(JSON.stringify({ ...tally, cpuSeconds: Math.round((user + system) / 1e5) / 10, falseProof }));
process.exitCode = falseProof ? 1 : 0;
