import { existsSync } from "node:fs";
import { mkdir, open, rm, stat } from "node:fs/promises";
import { dirname, join, relative } from "node:path";
import { lockText } from "../../adapters/mcp/lock.js";
import { readPolicyFolder } from "../../catalog/folder.js";
import { isError, loadPolicy } from "../../policy/index.js";
import { printable, quoted } from "../../protocol/printable.js";
import type { PolicyFile } from "../../protocol/version.js";
import { lockFor } from "../mcp/pin.js";
import { printLine, printWarning } from "../output.js";
import { type Draft, draftActions } from "./actions.js";
import { bundleOf, type Files } from "./bundle.js";
import { STARTER } from "./starter.js";
import type { ToolList } from "./tool-list.js";

/** Writes a new bundle to `dir`: whole, or not at all. */
export async function initFolder(
  dir: string,
  { prefix, lock }: { prefix: string; lock: string | undefined },
  source?: () => Promise<ToolList[]>,
): Promise<void> {
  // With a prefix, a server can join the policy that is there, in a folder of its own.
  const present = source && prefix !== "" && existsSync(dir) ? (await readPolicyFolder(dir)).files : [];
  const own = present.length > 0 ? prefix.replace(/[^\w-]+/g, "-").replace(/^[_-]+|[_-]+$/g, "") : "";
  await refuseOccupied(join(dir, own));
  if (source === undefined) return writeBundle(dir, STARTER, undefined);
  const lockName = lock === undefined ? join(own, "mcp.lock") : relative(dir, lock);
  if (!lockName.startsWith("..") && /\.(?:ya?ml|json)$/i.test(lockName))
    throw new Error(
      "In the policy's folder, the lock would be read as part of the policy. End its name in `.lock`.",
    );

  const lists = await source();
  const draft = await draftActions(lists, prefix);
  printWarnings(draft);
  if (draft.actions.length === 0) throw new Error("There is no tool to declare, so nothing was written.");
  const bundle = Object.entries(bundleOf(draft, prefix)).map(
    ([name, text]) => [join(own, name), text] as const,
  );
  const files = { ...Object.fromEntries(bundle), [lockName]: lockText(await lockFor(lists)) };
  await writeBundle(dir, files, tally(draft), present);
  printLine(
    `Give \`failshut mcp\` the option --lock ${join(dir, lockName)}, so that it notices when a tool changes.`,
  );
}

/** Writes the files if they load beside those that are `present`, and says what to do next. */
export async function writeBundle(
  dir: string,
  files: Files,
  summary: string | undefined,
  present: readonly PolicyFile[] = [],
): Promise<void> {
  await refuseUnloadable(files, present);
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
async function refuseUnloadable(files: Files, present: readonly PolicyFile[]): Promise<void> {
  const bundle = Object.entries(files).flatMap(([path, text]) =>
    /^(?!\.\.).*(?<!\.test)\.yaml$/.test(path) ? [{ path, text }] : [],
  );
  const { diagnostics } = await loadPolicy({ bundle: [...present, ...bundle] });
  const error = diagnostics.find(isError);
  if (error) throw new Error(`Nothing was written, because the policy would not load: ${error.message}.`);
}

async function writeNew(dir: string, files: Files): Promise<void> {
  const made: string[] = [];
  try {
    for (const [name, text] of Object.entries(files)) {
      await mkdir(dirname(join(dir, name)), { recursive: true });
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
  for (const warning of [...warnings, ...leftOut]) printWarning(warning);
}

function tally({ actions, leftOut }: Draft): string {
  const allowed = actions.filter(({ isReadOnly }) => isReadOnly).length;
  const denied = leftOut.length > 0 ? ` Left out, and so denied: ${leftOut.length}.` : "";
  return `Allowed as read-only: ${allowed}. Held for approval: ${actions.length - allowed}.${denied}`;
}
