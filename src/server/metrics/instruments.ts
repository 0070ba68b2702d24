import { Counter, Gauge, type Registry } from "prom-client";

/** A scrape holds up decisions while it is formatted, so no metric gives more names than this a series. */
export const MAX_SERIES = 2500;

/** Stands for a name that found no room. No declared name has brackets. */
const OVERFLOW = "(other)";

type Labels = Record<string, string>;

interface Total {
  readonly labels: Labels;
  count: number;
}

/** One series of a gauge. A value that is not known is left out, and never shown as zero. */
export type Sample = readonly [value: number | boolean | undefined, labels?: Labels];

/** Prometheus sees no increase in a series that is born at 1, so each of `series` starts at 0. */
export function counter(
  registry: Registry,
  name: string,
  help: string,
  series: readonly Labels[] = [],
): Counter {
  const labelNames = Object.keys(series[0] ?? {});
  const made = new Counter({ name: `failshut_${name}`, help, labelNames, registers: [registry] });
  for (const labels of series) made.inc(labels, 0);
  return made;
}

/** The series of one label. */
export function each(label: string, values: readonly string[]): Labels[] {
  return values.map((value) => ({ [label]: value }));
}

/** A gauge whose series are read at each scrape. */
export function gauge(
  registry: Registry,
  name: string,
  help: string,
  read: () => readonly Sample[],
  labelNames: readonly string[] = [],
): Gauge {
  return new Gauge({
    name: `failshut_${name}`,
    help,
    labelNames,
    registers: [registry],
    collect() {
      this.reset();
      // Without labels, a reset leaves a zero.
      this.remove({});
      for (const [value, labels = {}] of read()) if (value !== undefined) this.set(labels, Number(value));
    },
  });
}

/** A counter whose totals are kept elsewhere, and read at each scrape. */
export function totals(
  registry: Registry,
  name: string,
  help: string,
  read: () => Iterable<Total>,
  labelNames: readonly string[],
): Counter {
  return new Counter({
    name: `failshut_${name}`,
    help,
    labelNames,
    registers: [registry],
    collect() {
      this.reset();
      for (const { labels, count } of read()) this.inc(labels, count);
    },
  });
}

/** The label of a team, if the server has teams. */
export function ofTeam(team: string | undefined, labels: Labels = {}): Labels {
  return team === undefined ? labels : { team, ...labels };
}

/** One team's series of a `namedCounter`. */
export interface NamedSeries {
  inc(name: string, key?: string, by?: number): void;
  keepOnly(isDeclared: (name: string) => boolean): void;
  /** Has a series for each of these names, and for no other. */
  declare(names: Iterable<string>, keys?: readonly string[]): void;
}

/**
 * A counter by team and name, whose series are bounded in number and can leave with their names. It counts in place,
 * because `Counter.inc` checks and hashes its labels each time: 0.9 µs a decision, where one in a batch takes 22.
 */
export function namedCounter(
  registry: Registry,
  metric: string,
  help: string,
  label: string,
  otherLabels: (key: string) => Labels = () => ({}),
): (team?: string) => NamedSeries {
  const all = new Set<Total>();
  totals(registry, metric, help, () => all, ["team", ...Object.keys(otherLabels("")), label]);

  return (team) => {
    /** By name, and then by the key of the other labels. */
    const series = new Map<string, Map<string, Total>>();

    function inc(name: string, key = "", by = 1): void {
      const ofName = series.get(name);
      const known = ofName?.get(key);
      if (known) return void (known.count += by);
      if (all.size >= MAX_SERIES && name !== OVERFLOW) return inc(OVERFLOW, key, by);
      const total = { labels: ofTeam(team, { ...otherLabels(key), [label]: name }), count: by };
      series.set(name, (ofName ?? new Map<string, Total>()).set(key, total));
      all.add(total);
    }

    function keepOnly(isDeclared: (name: string) => boolean): void {
      for (const [name, ofName] of series) {
        if (name === OVERFLOW || isDeclared(name)) continue;
        series.delete(name);
        for (const total of ofName.values()) all.delete(total);
      }
    }

    return {
      inc,
      keepOnly,
      declare(names, keys = [""]) {
        const declared = new Set(names);
        keepOnly((name) => declared.has(name));
        for (const name of declared) for (const key of keys) inc(name, key, 0);
      },
    };
  };
}
