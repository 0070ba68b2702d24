import { printable, quoted } from "../../protocol/printable.js";
import { certainPartsOf, expand } from "./applicable.js";
import type { ArgumentValidator } from "./checker.js";
import type { SchemaProblem } from "./node.js";
import type { SchemaGraph } from "./read.js";

/** Gives each object node the defaults of its properties, and reports those that could never be used. */
export function installDefaults({ nodes }: SchemaGraph, checker: ArgumentValidator): SchemaProblem[] {
  const declared = nodes.flatMap((owner) =>
    [...(owner.properties ?? [])].flatMap(([name, property]) => {
      const source = expand([property], certainPartsOf).find((part) => part.default !== undefined);
      if (source?.default === undefined) return [];
      // Generators write `default: null` on a type that excludes null to say "may be left out".
      if (source.default === null && !checker.checkAgainst(property, null).valid) return [];
      (owner.defaults ??= new Map()).set(name, source.default);
      return [{ name, property, value: source.default, path: [...source.path, "default"] }];
    }),
  );
  // Only now, since a default's own members take defaults too.
  return declared.flatMap(({ name, property, value, path }): SchemaProblem[] => {
    const checked = checker.checkAgainst(property, value);
    if (checked.valid) return [];
    const message = `the default of ${quoted(name)} breaks its own schema (${printable(checked.cause)})`;
    return [{ path, at: "value", message, help: "correct the default, or leave it out" }];
  });
}
