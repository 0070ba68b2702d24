import { existsSync, readFileSync } from "node:fs";
import { dirname, join, resolve } from "node:path";
import { isDeepStrictEqual } from "node:util";
import { isSeq, parseDocument } from "yaml";
import { printLine, printTable } from "../output.js";
import { replaceFile } from "./host-settings.js";
import { localFolders } from "./pack.js";

export interface AllowFlags {
  readonly tool?: string;
  readonly folder?: string;
  readonly site?: string;
  readonly everywhere?: boolean;
  readonly remove?: boolean;
}

type Entry = Partial<Record<"command" | "tool" | "folder" | "site" | "project", string>>;

/** Adds to the user's list, takes from it, or with nothing named prints it. */
export function allow(
  words: readonly string[],
  { tool, folder, site, everywhere, remove }: AllowFlags,
): void {
  const path = join(localFolders().policies, "allowed.yaml");
  if (!existsSync(path)) throw new Error("There is no local policy. Run `failshut install HOST` first.");
  const document = parseDocument(readFileSync(path, "utf8"));
  const list = document.getIn(["data", "allowed"]);
  if (document.errors.length > 0 || !isSeq(list))
    throw new Error(`${path} has no list \`data.allowed\` that can be read.`);
  const entries = list.toJSON() as Entry[];

  const named = Object.entries({
    command: words.length > 0 ? words.join(" ").trim().replace(/\s+/g, " ") : undefined,
    tool,
    folder: folder && resolve(folder),
    site: site && (URL.parse(site.includes("://") ? site : `https://${site}`)?.hostname ?? ""),
  }).filter(([, value]) => value !== undefined);
  if (named.length === 0)
    return entries.length > 0 ? printTable(entries.map(describe)) : printLine("The list is empty.");
  if (named.length > 1 || named[0]?.[1] === "") throw new Error("Name one command, tool, folder or site.");
  if (words.some((word) => /(?:^| )(?:&&|\|\|?|;)(?: |$)/.test(word)))
    throw new Error("Name one command, without `&&`, `|` or `;`.");

  const entry: Entry = Object.fromEntries(
    everywhere ? named : [...named, ["project", projectAround(process.cwd())]],
  );
  const at = entries.findIndex((each) => isDeepStrictEqual(each, entry));
  if (remove && at < 0) throw new Error(`The list has no ${describe(entry).join(" ")}.`);
  if (remove) list.delete(at);
  else if (at < 0) list.add(document.createNode(entry));
  list.flow = false;
  replaceFile(path, document.toString());
  printLine(
    `You will ${remove ? "be asked again" : "no longer be asked"} about the ${describe(entry).join(" ")}.`,
  );
}

function describe({ project, ...named }: Entry): string[] {
  return [
    ...Object.entries(named).flatMap(([kind, value]) => [kind, `\`${value}\``]),
    project ? `in ${project}` : "in any project",
  ];
}

/** The repository that the folder is in, or else the folder. */
function projectAround(start: string): string {
  for (let folder = start; folder !== dirname(folder); folder = dirname(folder))
    if (existsSync(join(folder, ".git"))) return folder;
  return start;
}
