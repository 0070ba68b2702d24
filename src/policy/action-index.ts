import { wildcard } from "../protocol/wildcard.js";
import { remember } from "./remember.js";

/** Finds the declared actions that patterns cover. Equal patterns give the very same list, so it can key a cache. */
export class ActionIndex {
  readonly names: readonly string[];
  readonly #declared: ReadonlySet<string>;
  readonly #covered = new Map<string, readonly string[]>();

  constructor(names: Iterable<string>) {
    this.#declared = new Set(names);
    this.names = [...this.#declared];
  }

  has(name: string): boolean {
    return this.#declared.has(name);
  }

  /** A test for any name, declared or not. */
  matcher(patterns: readonly string[]): (name: string) => boolean {
    const exact = new Set(patterns);
    const globs = patterns.filter((pattern) => pattern.includes("*")).map(wildcard);
    return (name) => exact.has(name) || globs.some((matches) => matches(name));
  }

  covered(patterns: readonly string[]): readonly string[] {
    return remember(this.#covered, JSON.stringify(patterns), () => {
      const [only] = patterns;
      if (only === undefined || patterns.length > 1)
        return [...new Set(patterns.flatMap((each) => this.covered([each])))];
      if (only.includes("*")) return this.names.filter(wildcard(only));
      return this.#declared.has(only) ? [only] : [];
    });
  }
}
