import { celEnv, isCelError, parse, plan } from "@bufbuild/cel";
import type { ReflectMessage } from "@bufbuild/protobuf/reflect";
import type { Budget, Builtin, Builtins } from "../budget.js";
import { BAD_DURATION, BAD_TIME_ZONE, BAD_TIMESTAMP, OUT_OF_RANGE, WRONG_TYPES } from "../unknown.js";
import { Duration, fitsInt, type Outcome, Timestamp, type Value } from "../value.js";

/** In nanoseconds. */
export const SECOND = 1_000_000_000n;
const YEAR_1 = -62_135_596_800n * SECOND;
const YEAR_10000 = 253_402_300_800n * SECOND;

const RFC_3339 = /^(\d{4}-\d\d-\d\dT\d\d:\d\d:\d\d)(?:\.(\d{1,9}))?(Z|[+-]\d\d:\d\d)$/i;
const libraryDuration = plan(celEnv(), parse("duration(text)"));

function timestampAt(nanoseconds: bigint): Outcome {
  return nanoseconds >= YEAR_1 && nanoseconds < YEAR_10000 ? new Timestamp(nanoseconds) : OUT_OF_RANGE;
}

function durationOf(nanoseconds: bigint): Outcome {
  return fitsInt(nanoseconds) ? new Duration(nanoseconds) : OUT_OF_RANGE;
}

export function addTimes(a: Value, b: Value | undefined): Outcome | undefined {
  if (a instanceof Duration && b instanceof Duration) return durationOf(a.value + b.value);
  if (a instanceof Timestamp && b instanceof Duration) return timestampAt(a.value + b.value);
  if (a instanceof Duration && b instanceof Timestamp) return timestampAt(a.value + b.value);
  return undefined;
}

export function subtractTimes(a: Value, b: Value | undefined): Outcome | undefined {
  if (a instanceof Duration && b instanceof Duration) return durationOf(a.value - b.value);
  if (a instanceof Timestamp && b instanceof Duration) return timestampAt(a.value - b.value);
  if (a instanceof Timestamp && b instanceof Timestamp) return durationOf(a.value - b.value);
  return undefined;
}

/** How many whole units have passed since 1970, rounding down before it too. */
export function unitsSince1970({ value }: Timestamp, unit: bigint): bigint {
  return value / unit - (value % unit < 0n ? 1n : 0n);
}

function timestamp(budget: Budget, value: Value): Outcome {
  if (value instanceof Timestamp) return value;
  if (typeof value === "bigint") return timestampAt(value * SECOND);
  if (typeof value !== "string") return WRONG_TYPES;
  budget.spend(100);
  const [, clock, fraction = "", zone] = RFC_3339.exec(value) ?? [];
  if (clock === undefined) return BAD_TIMESTAMP;
  const milliseconds = Date.parse(`${clock}${zone}`);
  // Date reads 31 February as a day in March, so the fields must survive a round trip.
  if (Number.isNaN(milliseconds) || !new Date(`${clock}Z`).toISOString().startsWith(clock.toUpperCase())) {
    return BAD_TIMESTAMP;
  }
  return timestampAt(BigInt(milliseconds) * 1_000_000n + BigInt(fraction.padEnd(9, "0")));
}

function duration(budget: Budget, value: Value): Outcome {
  if (value instanceof Duration) return value;
  if (typeof value === "bigint") return durationOf(value * SECOND);
  if (typeof value !== "string") return WRONG_TYPES;
  budget.spend(800 + value.length * 10);
  // The library reads a string without digits as zero.
  const parsed = /\d/.test(value) ? libraryDuration({ text: value }) : undefined;
  if (parsed === undefined || isCelError(parsed)) return BAD_DURATION;
  const { seconds, nanos } = (parsed as ReflectMessage).message as unknown as {
    seconds: bigint;
    nanos: number;
  };
  return durationOf(seconds * SECOND + BigInt(nanos));
}

export const TIME: Builtins = { timestamp, duration };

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
