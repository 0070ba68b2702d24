import type { MapShape } from "../../cel/shape.js";
import { quoted } from "../../protocol/printable.js";
import type { Declarations } from "../declarations.js";
import type { Compilations } from "../expressions.js";
import { lintDuration, lintName } from "./fields.js";

/** Returns the shape of each action's arguments, where that is known. */
export function lintActions(declared: Declarations, compilations: Compilations): Map<string, MapShape> {
  const known = new Map<string, MapShape>();
  for (const [name, { value: action, site }] of declared.actions) {
    lintName(name, site.key);
    if (name.includes("*"))
      site.key.error(`the action's name ${quoted(name)} holds \`*\``, "declare each action by its own name");
    if (action === undefined) continue;
    lintDuration(action.runTimeout, site.at("runTimeout"));
    // A schema at fault says nothing; nor does a floor that leaves the schema to the bundle.
    if (action.args === undefined && ("args" in action || declared.source === "floor")) continue;
    const result = compilations.arguments(action.args);
    if (!("problems" in result)) {
      known.set(name, result.shape);
      continue;
    }
    for (const { path, at, message, help } of result.problems) {
      const part = site.at("args", ...path);
      (at === "key" ? part.key : part).error(message, help);
    }
  }
  return known;
}
