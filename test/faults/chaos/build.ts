import { cpSync, readFileSync, symlinkSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { pathToFileURL } from "node:url";
import { ROOT } from "../../support/command.js";

/** Replaces the one match of `find` in a file under dist/. */
export interface Edit {
  file: string;
  find: RegExp;
  put: string;
}

export type Build = Awaited<ReturnType<typeof copyBuild>>;

/** A copy of the built package, which can be edited, and which a build during the run does not disturb. */
export async function copyBuild(folder: string, edits: readonly Edit[] = []) {
  // Vitest leaves what is under node_modules to Node, so the client runs as it does for its users.
  const copy = join(folder, "node_modules", "failshut");
  for (const name of ["dist", "package.json"])
    cpSync(join(ROOT, name), join(copy, name), { recursive: true });
  symlinkSync(join(ROOT, "node_modules"), join(copy, "node_modules"));

  for (const edit of edits) writeFileSync(join(copy, "dist", edit.file), edited(copy, edit));
  const client: typeof import("../../../src/client/index.js") = await import(
    pathToFileURL(join(copy, "dist/client/index.js")).href
  );
  return { main: join(copy, "dist/cli/main.js"), client };
}

/** The text of a file of the package in `root`, with the edit made. */
export function edited(root: string, { file, find, put }: Edit) {
  const text = readFileSync(join(root, "dist", file), "utf8");
  const matches = [...text.matchAll(new RegExp(find, "g"))].length;
  if (matches !== 1)
    throw new Error(`A mutation no longer applies: ${find} matches dist/${file} ${matches} times, not once.`);
  return text.replace(find, put);
}
