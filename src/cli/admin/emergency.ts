import { formatDuration } from "../../protocol/duration.js";
import type { EmergencyState, Start } from "../../protocol/emergency.js";
import type { ServerFlags } from "../options.js";
import { fromNow, printLine, printTable } from "../output.js";
import { operate, withConditions } from "./connect.js";

export interface StartFlags extends ServerFlags {
  readonly reason: string;
  readonly for?: number;
}

export function list(flags: ServerFlags): Promise<void> {
  return operate(
    flags,
    async ({ emergencies }) => (await emergencies.list()).emergencies,
    (emergencies) => {
      if (emergencies.length === 0) return printLine("The policy declares no emergency that you may start.");
      const rows = emergencies.flatMap((emergency) => {
        const { name, roles, actions, maxDurationMs } = emergency;
        const [state = "", ...more] = stateOf(emergency);
        return [
          [name, roles.join(", "), formatDuration(maxDurationMs), actions.join(", "), state],
          ...more.map((line) => ["", "", "", "", line]),
        ];
      });
      printTable([["NAME", "ROLES", "AT MOST", "ACTIONS", "STATE"], ...rows]);
    },
  );
}

export async function start(name: string, flags: StartFlags): Promise<void> {
  let started: EmergencyState | undefined;
  await operate(
    flags,
    async ({ emergencies }) =>
      (started = await emergencies.start(name, { reason: flags.reason, durationMs: flags.for })),
    printState,
  );
  if (started?.active?.unconfirmed)
    throw new Error("It is in force, but not every replica is known to obey it. See `failshut policy list`.");
}

export function end(name: string, flags: ServerFlags & { reason?: string }): Promise<void> {
  return operate(
    flags,
    async ({ emergencies }) => {
      const seen = (await emergencies.list()).emergencies.find((emergency) => emergency.name === name);
      return withConditions({ expect: seen?.active?.startedAt ?? null }, (conditions) =>
        emergencies.end(name, flags.reason, conditions),
      );
    },
    printState,
  );
}

function printState(emergency: EmergencyState): void {
  const [state, ...more] = stateOf(emergency);
  [`${emergency.name}: ${state}`, ...more].forEach(printLine);
}

/** One line, then one for each start if there are several, and one for each replica that may not obey. */
function stateOf({ active }: EmergencyState): string[] {
  if (active === undefined) return ["not in force"];
  const { endsAt, starts = [], unconfirmed = [] } = active;
  const warnings = unconfirmed.map((id) => `  not confirmed by ${id}, which may enforce another version`);
  if (starts.length < 2) return [`in force, ${describe(active)}`, ...warnings];
  return [`in force, ends ${fromNow(endsAt)}`, ...starts.map((each) => `  ${describe(each)}`), ...warnings];
}

function describe({ by, reason, endsAt }: Start): string {
  return `ends ${fromNow(endsAt)}, started by ${by}: ${reason}`;
}
