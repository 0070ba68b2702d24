import { existsSync } from "node:fs";
import { mkdir, open, rm, stat } from "node:fs/promises";
import { join } from "node:path";
import { readPolicyFolder } from "../../catalog/folder.js";
import { isError, loadPolicy } from "../../policy/index.js";
import { printable, quoted } from "../../protocol/printable.js";
import { printLine } from "../output.js";
import { type Draft, draftActions } from "./actions.js";
import { bundleOf, type Files } from "./bundle.js";
import { STARTER } from "./starter.js";
import type { ToolList } from "./tool-list.js";

/** Writes a new bundle to `dir`: whole, or not at all. */
export async function initFolder(
  dir: string,
  prefix: string,
  source?: () => Promise<ToolList>,
): Promise<void> {
  await refuseOccupied(dir);
  const draft = source && (await draftActions(await source(), prefix));
  if (draft) printWarnings(draft);
  if (draft?.actions.length === 0) throw new Error("There is no tool to declare, so nothing was written.");
  await writeBundle(dir, draft ? bundleOf(draft) : STARTER, draft && tally(draft));
}

/** Writes the files if they load, and says what to do next. */
export async function writeBundle(dir: string, files: Files, summary: string | undefined): Promise<void> {
  await refuseUnloadable(files);
  await writeNew(dir, files);

  printLine(`Wrote ${Object.keys(files).join(", ")} in ${dir}.`);
  if (summary !== undefined) printLine(summary);
  const word = /^[\w./][\w./-]*$/.test(dir) ? dir : `'${dir.replaceAll("'", `'\\''`)}'`;
  console.log("\nEdit the rules, and then:");
  printLine(`  failshut test ${word} --coverage`);
  printLine(`  failshut serve --policies ${word}`);
}

/** Whatever the folder holds would become part of the same policy. */
export async function refuseOccupied(dir: string): Promise<void> {
  if (!existsSync(dir)) return;
  if (!(await stat(dir)).isDirectory()) throw new Error(`\`${printable(dir)}\` is not a folder.`);
  const { files, tests } = await readPolicyFolder(dir);
  const [present] = [...files, ...tests];
  if (present === undefined) return;
  throw new Error(
    `Nothing was written, because \`${printable(present.path)}\` exists. Name a folder with no YAML or JSON in it.`,
  );
}

/** Each action has loaded by itself, but a bundle has limits of its own. */
async function refuseUnloadable(files: Files): Promise<void> {
  const bundle = Object.entries(files).flatMap(([path, text]) =>
    path.includes(".test.") ? [] : [{ path, text }],
  );
  const { diagnostics } = await loadPolicy({ bundle });
  const error = diagnostics.find(isError);
  if (error) throw new Error(`Nothing was written, because the policy would not load: ${error.message}.`);
}

async function writeNew(dir: string, files: Files): Promise<void> {
  await mkdir(dir, { recursive: true });
  const made: string[] = [];
  try {
    for (const [name, text] of Object.entries(files)) {
      const file = await open(join(dir, name), "wx");
      made.push(join(dir, name));
      await file.writeFile(text).finally(() => file.close());
    }
  } catch (error) {
    await Promise.all(made.map((path) => rm(path)));
    throw error;
  }
}

function printWarnings({ actions, leftOut }: Draft): void {
  const warnings = actions.flatMap(({ name, omissions, example }) => {
    const untested = example ? [] : ["it has no test, as no arguments were found that fit its schema"];
    return [...omissions, ...untested].map((line) => `${quoted(name)}: ${line}.`);
  });
  for (const warning of [...warnings, ...leftOut]) console.error(`warning: ${printable(warning)}`);
}

function tally({ actions, leftOut }: Draft): string {
  const allowed = actions.filter(({ isReadOnly }) => isReadOnly).length;
  const denied = leftOut.length > 0 ? ` Left out, and so denied: ${leftOut.length}.` : "";
  return `Allowed as read-only: ${allowed}. Held for approval: ${actions.length - allowed}.${denied}`;
}
