import { setTimeout as sleep } from "node:timers/promises";
import type { AdminClient } from "../../../src/client/index.js";
import { tokenOf } from "../../support/service.js";
import type { Build } from "./build.js";
import { type Dice, diceFor } from "./dice.js";
import type { Span } from "./losses.js";
import { EDITIONS, KILL_SWITCH, policyOf, SWITCHLESS, TERMS } from "./policy.js";
import type { Replica } from "./replica.js";
import type { SlowCheck } from "./slow-check.js";
import type { Progress } from "./traffic.js";

export const CREDENTIALS = {
  app: ["caller"],
  "reviewer-1": ["reviewer"],
  "reviewer-2": ["reviewer"],
  "publisher-1": ["admin"],
  "publisher-2": ["admin"],
  "on-call": ["on-call", "admin"],
  operator: ["admin", "monitor"],
};

/** A start of the kill switch, which was acknowledged at `doneAt`. */
export interface Stop extends Span {
  /** When it ran out, or someone set out to end it. */
  liftedAt: number;
  /** The replicas that the acknowledgement left out. */
  unconfirmed?: string[] | undefined;
  /** What came of an attempt, during the stop, to go from a version with the switch to the one without. */
  drop?: { isRefused: boolean; answeredAt: number };
}

/** Reviewers, publishers and the person on call, each of whom turns to any replica. */
export function prepareStaff(
  seed: string,
  { client }: Build,
  replicas: Replica[],
  progress: Progress,
  slowCheck: SlowCheck,
) {
  const stops: Stop[] = [];
  /** The version of each edition that has been published. */
  const versions: (string | undefined)[] = [];
  const opened: AdminClient[] = [];

  function connect(id: string) {
    const settings = { token: tokenOf(id), timeoutMs: 5 * TERMS.timeoutMs };
    const admins = replicas.map(({ url }) => client.createAdminClient({ url, ...settings }));
    opened.push(...admins);
    const dice = diceFor(seed, id, "replica");
    return () => dice.pick(admins);
  }

  /** Gives the status of a refusal, or 0 if there was no answer. */
  const statusOf = (doing: Promise<unknown>) =>
    doing.then(
      () => 200,
      (error) => {
        if (!(error instanceof client.AdminError)) throw error;
        return error.status ?? 0;
      },
    );

  async function review({ approvals }: AdminClient, dice: Dice) {
    const pending = (await approvals.list({ status: "pending" })).approvals;
    await Promise.all(
      pending.map(({ id }) => (dice.below(200) ? approvals.approve(id) : approvals.reject(id))),
    );
    const [granted] = dice.below(10) ? [] : (await approvals.list({ status: "approved" })).approvals;
    if (granted) await approvals.revoke(granted.id);
  }

  async function publish({ policies }: AdminClient, edition: number) {
    const files = [{ path: "policy.yaml", text: policyOf(edition, slowCheck.url) }];
    return (versions[edition] = (await policies.publish({ files })).version);
  }

  async function changeVersion(admin: AdminClient, dice: Dice) {
    const edition = dice.below(EDITIONS);
    // A full Redis takes no new version, but it does take an activation.
    await statusOf(publish(admin, edition));
    if (versions[edition]) await admin.policies.activate(versions[edition]);
    if (dice.below(4) === 0) await admin.policies.rollback();
  }

  async function halt(admin: AdminClient, dice: Dice) {
    const calledAt = Date.now();
    const { active } = await slowCheck.whileAsked(() =>
      admin.emergencies.start(KILL_SWITCH, { reason: "A drill", durationMs: 20_000 }),
    );
    const stop: Stop = {
      calledAt,
      doneAt: Date.now(),
      liftedAt: Date.parse(active!.endsAt),
      unconfirmed: active!.unconfirmed,
    };
    stops.push(stop);
    progress.stops++;
    // It goes on while Redis is away, so that many stops have a restart or a failover to outlast.
    const [enough, latest] = [progress.commits + 20, stop.doneAt + dice.pick([0, 10_000])];
    do await sleep(200);
    while (progress.commits < enough && Date.now() < latest);
    if (stops.length % 3 === 0) await statusOf(tryToDrop(admin, stop));
    stop.liftedAt = Math.min(stop.liftedAt, Date.now());
    // Without `expect`, an end that was held up on its way could end a later stop.
    const end = () => statusOf(admin.emergencies.end(KILL_SWITCH, undefined, { expect: active!.startedAt }));
    while (![200, 404, 409].includes(await end()) && Date.now() < Date.parse(active!.endsAt))
      await sleep(200);
  }

  async function tryToDrop(admin: AdminClient, stop: Stop) {
    const switchless = await publish(admin, SWITCHLESS);
    const { active } = await admin.policies.list();
    if (active === switchless) return;
    const status = await statusOf(admin.policies.activate(switchless, { expect: active }));
    if (status === 200 || status === 409) stop.drop = { isRefused: status === 409, answeredAt: Date.now() };
  }

  return {
    stops,
    versions,
    operator: connect("operator"),
    async run(ending: AbortSignal) {
      async function work(id: string, pauseMs: number, task: typeof review) {
        const [admin, dice] = [connect(id), diceFor(seed, id)];
        while (!ending.aborted) {
          const isDone = (await statusOf(task(admin(), dice))) === 200;
          await sleep(isDone ? pauseMs : Math.min(pauseMs, 500));
        }
      }
      await Promise.all([
        ...["reviewer-1", "reviewer-2"].map((id) => work(id, 300, review)),
        ...["publisher-1", "publisher-2"].map((id) => work(id, 5000, changeVersion)),
        work("on-call", 1500, halt),
      ]);
      for (const admin of opened) admin.close();
    },
  };
}
