import type { StoreState } from "../../protocol/store.js";
import type { ServerFlags } from "../options.js";
import { fromNow, printFields, printLine, printTable } from "../output.js";
import { operate } from "./connect.js";

export interface HoldFlags extends ServerFlags {
  readonly reason: string;
  readonly for?: number;
}

export function show(flags: ServerFlags): Promise<void> {
  return operate(flags, ({ store }) => store.get(), printState);
}

export function hold(flags: HoldFlags): Promise<void> {
  return operate(
    flags,
    ({ store }) => store.hold({ reason: flags.reason, durationMs: flags.for }),
    printState,
  );
}

export function resume(flags: ServerFlags & { force?: boolean }): Promise<void> {
  return operate(
    flags,
    async ({ store }) => {
      const state = await store.resume({ force: flags.force });
      if (!state.kept) throw new Error("The hold has ended, but grants are void and sessions are unknown.");
      return state;
    },
    () => printLine("The hold has ended. Grants and sessions were kept."),
  );
}

export function recover(stamp: string, flags: HoldFlags): Promise<void> {
  return operate(flags, ({ store }) => store.recover({ stamp, reason: flags.reason }), printState);
}

function printState({ stamp, hold: held, unknownSessions }: StoreState): void {
  printFields([
    ["stamp", stamp],
    ["hold", held ? `by ${held.by}, ends ${fromNow(held.endsAt)}` : "none"],
  ]);
  if (unknownSessions.length === 0) return printLine("None of the latest sessions is unknown.");
  const rows = unknownSessions.map((each) => [each.stamp, String(each.count), fromNow(each.lastChangedAt)]);
  printTable([["EARLIER STAMP", "UNKNOWN SESSIONS", "LAST CHANGED"], ...rows]);
}
