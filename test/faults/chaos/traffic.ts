import { setTimeout as sleep } from "node:timers/promises";
import type { Client, Decision } from "../../../src/client/index.js";
import { tokenOf } from "../../support/service.js";
import type { Build } from "./build.js";
import { type Dice, diceFor } from "./dice.js";
import { TERMS } from "./policy.js";
import type { Order } from "./protected-service.js";
import type { Replica } from "./replica.js";

/** The proxies share this process. With many more callers, a starved one never catches up with their reconnecting. */
const CALLERS = { direct: 36, proxied: 12 };
const ACTIONS =
  "search search search export wipe send note note spend spend spend pay pay pay deploy deploy deploy".split(
    " ",
  );
/** Each client has 128 connections. */
const FLOOD = { clients: 4, callsEach: 128 };

export interface Progress {
  /** Calls of `guard` that have ended, floods aside. */
  calls: number;
  floodCalls: number;
  /** Executions of the actions that write to Redis. */
  commits: number;
  /** Starts of the kill switch that were acknowledged. */
  stops: number;
}

interface Line {
  replica: Replica;
  gate: Client;
}

type Job = Omit<Order, "decision" | "host" | "calledAt" | "calledBy">;

/** Call number `index`. Neighbouring calls fight over the same things, and some come back to much older ones. */
function jobAt(index: number, action: string, dice: Dice): Job {
  const among = (callsEach: number, recent: number) => {
    const newest = Math.floor(index / callsEach);
    return newest - dice.below(dice.pick([recent, recent, 10 * recent, newest + 1]));
  };
  const job = { action, target: `item-${index}`, amount: 1, waited: false };
  switch (action) {
    case "pay":
      return { ...job, runKey: `invoice-${among(8, 6)}` };
    case "spend":
      // The first account is spent out even in a run where most calls fail.
      return { ...job, target: `account-${dice.below(4) && among(160, 3)}`, amount: 1 + dice.below(3) };
    case "note":
      return { ...job, session: `chat-${among(40, 3)}` };
    case "deploy":
      return {
        ...job,
        target: `site-${dice.below(16)}`,
        runKey: `release-${index}`,
        waited: dice.below(32) === 0,
      };
    default:
      return job;
  }
}

/** Otherwise refusals and their reports would be most of the run's work, and a starved machine would decide nothing in time. */
function pauseAfter({ outcome, reason }: Decision, lastPauseMs: number) {
  if (outcome !== "indeterminate") return 0;
  if (reason.code === "timeout" || reason.code === "deadline_exceeded")
    return Math.min(2000 + 2 * lastPauseMs, 10_000);
  return Math.min(4 * lastPauseMs || 50, 1000);
}

/** Callers, each of whom turns to any replica. */
export function prepareTraffic(
  seed: string,
  { client }: Build,
  replicas: Replica[],
  progress: Progress,
  execute: (order: Order) => void,
) {
  const connect = (replica: Replica, url = replica.url): Line => ({
    replica,
    gate: client.createClient({ url, token: tokenOf("app"), timeoutMs: TERMS.timeoutMs }),
  });
  const direct = replicas.map((replica) => connect(replica));
  const proxied = replicas.map((replica) => connect(replica, `http://127.0.0.1:${replica.network.port}`));
  let started = 0;

  function call(among: Line[], actions: string[]) {
    const index = started++;
    const dice = diceFor(seed, "call", index);
    const job = jobAt(index, dice.pick(actions), dice);
    const { action, target, amount, runKey, session, waited } = job;
    const calledAt = Date.now();
    const { gate, replica } = dice.pick(among);
    const guarding = gate.guard(
      {
        subject: { id: "bot" },
        action,
        resource: { type: "thing", id: target },
        args: { target, amount },
        runKey,
        session,
      },
      (args, { decision }) => {
        execute({ ...job, ...args, decision: decision.id, host: replica.host(), calledAt, calledBy });
        if (decision.consequence !== "none") progress.commits++;
      },
      { waitForApprovalMs: waited ? 1000 : 0 },
    );
    const calledBy = Date.now();
    return guarding;
  }

  return {
    async run(ending: AbortSignal) {
      async function caller(lines: Line[]) {
        for (let pauseMs = 0; !ending.aborted;) {
          const { decision } = await call(lines, ACTIONS);
          progress.calls++;
          pauseMs = pauseAfter(decision, pauseMs);
          if (pauseMs > 0) await sleep(pauseMs);
        }
      }
      await Promise.all([
        ...Array.from({ length: CALLERS.direct }, () => caller(direct)),
        ...Array.from({ length: CALLERS.proxied }, () => caller(proxied)),
      ]);
      await Promise.all([...direct, ...proxied].map(({ gate }) => gate.close()));
    },

    /** Half of the calls are costly to decide, and the others join the fight over keys, budgets and grants. */
    flood: async (replica: Replica) => {
      const flooders = Array.from({ length: FLOOD.clients }, () => connect(replica));
      const actions = ACTIONS.flatMap((action) => [action, "scan"]);
      const wave = Array.from({ length: FLOOD.clients * FLOOD.callsEach }, () => call(flooders, actions));
      progress.floodCalls += (await Promise.all(wave)).length;
      await Promise.all(flooders.map(({ gate }) => gate.close()));
    },
  };
}
