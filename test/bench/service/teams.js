import { post, startFailshut } from "./contenders.js";
import { figure, judge, percentile, report } from "./figures.js";
import { isDecided, isTimely, openFlood } from "./flood.js";
import { saturate } from "./load.js";
import { COSTLY_POLICY, withCostlyRequests } from "./overload.js";
import { failshutPolicy } from "./workload.js";

/** Three rules each. */
const ACTIONS = 17;
const QUIET_RATE = 50;

const inTeam = (server, team) => ({ ...server, path: `/teams/${team}/decide` });

function startWith(teams) {
  const listed = Object.keys(teams).map((name) => [name, { policies: name }]);
  const files = Object.entries(teams).map(([name, policy]) => [`${name}/policy.yaml`, policy]);
  return startFailshut({
    actions: ACTIONS,
    flags: ["--teams", "teams.json", "--floor", "floor"],
    files: {
      "teams.json": JSON.stringify({ teams: Object.fromEntries(listed) }),
      "floor/floor.yaml": `failshut: 1\nrules: [{id: banned, effect: deny, actions: ["*"], when: subject.id == "banned"}]`,
      ...Object.fromEntries(files),
    },
  });
}

async function besideFlood(name, quiet, loud, times, seconds) {
  const capacity = await saturate(loud, { seconds: 3 });
  const [calm, flood] = [await openFlood(quiet, 64), await openFlood(loud)];
  const [answers] = await Promise.all([
    calm.send({ rate: QUIET_RATE, seconds }),
    flood.send({ rate: times * capacity, seconds }),
  ]);
  await Promise.all([calm.close(), flood.close()]);
  const timely = answers.filter(isDecided).filter(isTimely);
  const p99 = percentile(
    answers.map(({ ms }) => ms),
    0.99,
  );
  report(`beside ${name}, at ${times} times the capacity`, `the quiet team's p99 is ${figure(p99)} ms`);
  judge("  its share decided in time", timely.length / answers.length, { atLeast: 0.99 });
}

export async function teams({ seconds }) {
  const policy = failshutPolicy(ACTIONS);
  const few = await startWith({ quiet: policy, cheap: policy, costly: COSTLY_POLICY });
  const quiet = inTeam(few, "quiet");
  await saturate(quiet, { seconds: 2 });
  await besideFlood("3 ms decisions", quiet, await withCostlyRequests(inTeam(few, "costly")), 5, seconds);
  await besideFlood("the cheapest", quiet, inTeam(few, "cheap"), 2, seconds);
  await few.stop();

  // Each has its own ceilings, so that no two can share what was compiled.
  const names = Array.from({ length: 200 }, (_, index) => `team-${index}`);
  const many = await startWith(
    Object.fromEntries(
      names.map((name, index) => [name, policy.replaceAll("amount > ", `amount > ${index}`)]),
    ),
  );
  for (const name of names) {
    for (const request of many.requests.slice(0, ACTIONS))
      if ((await post(inTeam(many, name), request)).outcome === "indeterminate")
        throw new Error(`${name} does not decide.`);
  }
  judge("200 teams of 51 rules, MB", many.residentMb(), { atMost: 400 });
  await many.stop();
}
