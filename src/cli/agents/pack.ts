// The user's own copy of the coding-agent pack.
import { existsSync, mkdirSync, readdirSync, readFileSync, renameSync, writeFileSync } from "node:fs";
import { homedir } from "node:os";
import { isAbsolute, join } from "node:path";
import { type LocalFolders, packageFile } from "../../adapters/hooks/local.js";
import { sha256 } from "../../protocol/digest.js";

/** The files that are the user's to edit, and that an install never replaces. */
const LISTS = ["settings.yaml", "allowed.yaml"];
/** Holds the version of the pack that was copied. Policies skip a dot-file. */
const STAMP = ".installed";

export function localFolders(): LocalFolders {
  const base = (variable: string, usual: string): string => {
    const given = process.env[variable] ?? "";
    return join(isAbsolute(given) ? given : join(homedir(), usual), "failshut");
  };
  return {
    policies: join(base("XDG_CONFIG_HOME", ".config"), "policies"),
    state: base("XDG_STATE_HOME", ".local/state"),
  };
}

let shipped: { files: Map<string, string>; version: string } | undefined;

function shippedPack(): NonNullable<typeof shipped> {
  if (shipped) return shipped;
  const folder = packageFile("policies/coding-agent");
  const names = readdirSync(folder)
    .filter((name) => !name.endsWith(".test.yaml"))
    .sort();
  const files = new Map(names.map((name) => [name, readFileSync(join(folder, name), "utf8")]));
  return (shipped = { files, version: sha256(JSON.stringify([...files])) });
}

function isCurrent(folder: string): boolean {
  const stamp = join(folder, STAMP);
  return existsSync(stamp) && readFileSync(stamp, "utf8") === shippedPack().version;
}

/** Why the copy cannot be relied on. A policy that lacks a file may well load, without that file's restrictions. */
export function faultInPack(folder: string): string | undefined {
  const missing = [...shippedPack().files.keys()].find((name) => !existsSync(join(folder, name)));
  if (missing) return `The local policy lacks ${missing}.`;
  return isCurrent(folder) ? undefined : "The local policy is from another version of failshut.";
}

/** Copies what is missing, and the rules if they are of another version. Gives the files that it set aside. */
export function copyPack(folder: string): string[] {
  const { files, version } = shippedPack();
  const keepsRules = isCurrent(folder);
  const setAside: string[] = [];
  mkdirSync(folder, { recursive: true, mode: 0o700 });
  for (const [name, text] of files) {
    const path = join(folder, name);
    if (existsSync(path)) {
      if (keepsRules || LISTS.includes(name) || readFileSync(path, "utf8") === text) continue;
      renameSync(path, `${path}.bak`);
      setAside.push(`${path}.bak`);
    }
    writeFileSync(path, text.replace(/^( +profile:) strict$/m, "$1 everyday"));
  }
  writeFileSync(join(folder, STAMP), version);
  return setAside;
}
