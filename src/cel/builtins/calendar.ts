import type { Budget } from "../budget.js";
import { BAD_TIME_ZONE } from "../faults.js";
import { Timestamp } from "../value.js";
import type { Builtin, Builtins } from "./builtin.js";
import { unitsSince1970 } from "./time.js";

// The library's getters go through the host's own time zone, and put the hour after midnight on the wrong day.

const DAY = 86_400_000;
const OFFSET = /^([+-]?)([01]\d|2[0-3]):([0-5]\d)(?::(\d\d))?$/;
const ZONE_NAME = /^[\w+/-]{1,64}$/;
const STEPS_TO_LOAD_A_ZONE = 10_000;

/** Bounded by the number of zones that exist. */
const zones = new Map<string, Intl.DateTimeFormat>();

function zoneNamed(budget: Budget, name: string): Intl.DateTimeFormat | undefined {
  if (!ZONE_NAME.test(name)) return undefined;
  const timeZone = name.toLowerCase();
  const zone = budget.once(`zone ${timeZone}`, () => {
    budget.spend(STEPS_TO_LOAD_A_ZONE);
    try {
      return (
        zones.get(timeZone) ?? new Intl.DateTimeFormat("en-US", { timeZone, timeZoneName: "longOffset" })
      );
    } catch {
      return undefined;
    }
  });
  if (zone) zones.set(timeZone, zone);
  return zone;
}

function parseOffset(text: string): number | undefined {
  const [, sign, hours, minutes, seconds = 0] = OFFSET.exec(text) ?? [];
  if (hours === undefined) return undefined;
  return (sign === "-" ? -1000 : 1000) * (Number(hours) * 3600 + Number(minutes) * 60 + Number(seconds));
}

/** How many milliseconds a zone, named or given as `+01:00`, is ahead of UTC at an instant. */
function offsetAt(budget: Budget, instant: number, zone: string): number | undefined {
  budget.spend(200);
  const written = zoneNamed(budget, zone)?.format(instant).split("GMT")[1];
  return written === "" ? 0 : parseOffset(written?.replace("−", "-") ?? zone);
}

function getter(ofClock: (clock: Date) => number): Builtin {
  return (budget, value, zone) => {
    if (!(value instanceof Timestamp) || (zone !== undefined && typeof zone !== "string")) return undefined;
    budget.spend(20);
    const instant = Number(unitsSince1970(value, 1_000_000n));
    const offset = zone === undefined ? 0 : offsetAt(budget, instant, zone);
    return offset === undefined ? BAD_TIME_ZONE : BigInt(ofClock(new Date(instant + offset)));
  };
}

export const CALENDAR: Builtins = {
  getFullYear: getter((clock) => clock.getUTCFullYear()),
  getMonth: getter((clock) => clock.getUTCMonth()),
  getDate: getter((clock) => clock.getUTCDate()),
  getDayOfMonth: getter((clock) => clock.getUTCDate() - 1),
  getDayOfWeek: getter((clock) => clock.getUTCDay()),
  getDayOfYear: getter((clock) => (clock.getTime() - new Date(clock).setUTCMonth(0, 1)) / DAY),
  getHours: getter((clock) => clock.getUTCHours()),
  getMinutes: getter((clock) => clock.getUTCMinutes()),
  getSeconds: getter((clock) => clock.getUTCSeconds()),
  getMilliseconds: getter((clock) => clock.getUTCMilliseconds()),
};
