import { type BundleContent, FLOOR_PREFIX, type Site } from "../../policy/index.js";
import { didYouMean } from "../../policy/wording.js";
import { quoted } from "../../protocol/printable.js";

type Kind = "rule or limit" | "check" | "check with `accumulate`" | "lookup" | "emergency" | "action";

/** The content of the bundle or the floor, and what its ids start with. */
export interface NamedContent {
  readonly prefix: "" | typeof FLOOR_PREFIX;
  readonly content: BundleContent;
}

/** What a policy declares, so that a slip in a test is an error and not a fact that nothing reads. */
export class Names {
  private readonly ids: Record<Kind, ReadonlySet<string>>;

  constructor(layers: readonly NamedContent[]) {
    const all = (pick: (content: BundleContent) => string[]): Set<string> =>
      new Set(layers.flatMap(({ prefix, content }) => pick(content).map((name) => prefix + name)));
    this.ids = {
      "rule or limit": all(({ rules, limits }) => [...rules, ...limits].map(({ id }) => id)),
      check: all(({ checks }) => Object.keys(checks)),
      "check with `accumulate`": all(({ checks }) =>
        Object.keys(checks).filter((name) => checks[name]?.accumulate),
      ),
      lookup: all(({ facts = {} }) => Object.keys(facts)),
      emergency: all(({ emergencies }) => Object.keys(emergencies)),
      action: all(({ actions }) => Object.keys(actions)),
    };
  }

  /** The id that a test means by `name`. The floor's prefix may be left out where the bundle has no such name. */
  resolve(kind: Kind, name: string, site: Site): string {
    const ids = this.ids[kind];
    const id = [name, FLOOR_PREFIX + name].find((candidate) => ids.has(candidate));
    if (id !== undefined) return id;
    const help =
      didYouMean(name, ids) ?? (name.startsWith(FLOOR_PREFIX) ? "is `--floor` missing?" : undefined);
    site.error(`the policy has no ${kind} ${quoted(name)}`, help);
    return name;
  }

  resolveItems(kind: Kind, names: readonly string[], site: Site): string[] {
    return names.map((name, index) => this.resolve(kind, name, site.at(index)));
  }

  resolveKeys<T>(kind: Kind, map: Record<string, T> = {}, site: Site): Record<string, T> {
    return Object.fromEntries(
      Object.entries(map).map(([name, value]) => [this.resolve(kind, name, site.at(name).key), value]),
    );
  }
}
