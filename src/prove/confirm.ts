// Puts an example to the real engine, just as a policy test would.
import type { Answer } from "../authoring/tests/compare.js";
import { Coverage } from "../authoring/tests/coverage.js";
import { EVERY_OBLIGATION } from "../authoring/tests/read-move.js";
import { TestRun } from "../authoring/tests/test-run.js";
import type { Policy } from "../policy/index.js";
import { isJsonObject, type Json } from "../protocol/json.js";
import type { Example } from "./encode/request.js";

export async function answerTo(policy: Policy, example: Example, today: number): Promise<Answer> {
  const { body, given, now = today, session, emergencies = [] } = example;
  const history =
    session && typeof body.session === "string"
      ? { id: body.session, labels: [], counts: {}, scores: {}, ...session }
      : undefined;
  const declared = emergencies.filter((name) => policy.emergencies.has(name));
  const run = new TestRun(
    policy,
    { startsAt: now, session: history, emergencies: declared, env: {} },
    new Coverage([]),
  );
  try {
    await run.begin();
    return await run.answer({ accepts: EVERY_OBLIGATION, ...body }, given);
  } finally {
    await run.close();
  }
}

const MAX_TRIES = 200;

/** Leaves out every part of an example that it does not need. */
export async function shrink<Confirmed>(
  found: { example: Example; confirmed: Confirmed },
  confirm: (example: Example) => Promise<Confirmed | undefined>,
): Promise<typeof found> {
  let best = found;
  let tries = 0;
  async function visit(path: readonly string[]): Promise<void> {
    const part = path.reduce<Json>(
      (whole, name) => Reflect.get(whole as object, name) as Json,
      best.example as unknown as Json,
    );
    // From the end, so that taking out an item moves none that is still to come.
    for (const name of typeof part === "object" && part !== null ? Object.keys(part).reverse() : []) {
      const inner = [...path, name];
      if (!isFixed(inner)) {
        if (++tries > MAX_TRIES) return;
        const example = without(best.example as unknown as Json, inner) as unknown as Example;
        const confirmed = await confirm(example);
        if (confirmed !== undefined) {
          best = { example, confirmed };
          continue;
        }
      }
      if (!isWhole(inner)) await visit(inner);
    }
  }
  await visit([]);
  return best;
}

/** What every example has. The time stays, because a test's own is not today. */
function isFixed(path: readonly string[]): boolean {
  return /^(?:now|given|body|body\.(?:action|result|subject|subject\.id)|given\.(?:caller|user)\.id)$/.test(
    path.join("."),
  );
}

/** A check's finding, whose parts imply each other. */
function isWhole(path: readonly string[]): boolean {
  return path.length === 3 && path[0] === "given" && path[1] === "checks";
}

function without(value: Json, [name, ...rest]: readonly string[]): Json {
  const keep = ([key, member]: [string, Json]): [string, Json][] => {
    if (key !== name) return [[key, member]];
    return rest.length === 0 ? [] : [[key, without(member, rest)]];
  };
  const entries = Object.entries(value as object).flatMap(keep);
  return isJsonObject(value) ? Object.fromEntries(entries) : entries.map(([, item]) => item);
}
