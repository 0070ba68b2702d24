import { execFileSync, spawnSync } from "node:child_process";
import { existsSync, mkdirSync, mkdtempSync, renameSync, rmSync, symlinkSync } from "node:fs";
import { delimiter, join } from "node:path";
import { pathToFileURL } from "node:url";
import type * as ClientModule from "../../src/client/index.js";
import { ROOT } from "../support/command.js";
import { available } from "../support/programs.js";

const RELEASE = "76303a0";
// Inside the checkout, so that the release finds today's node_modules.
const CACHE = join(ROOT, ".cache");

export type Build = "released" | "current";

const FOLDERS: Record<Build, string> = { released: join(CACHE, `release-${RELEASE}`), current: ROOT };

export const hasRelease = available(
  existsSync(FOLDERS.released) ||
    spawnSync("git", ["cat-file", "-e", `${RELEASE}^{commit}`], { cwd: ROOT }).status === 0,
  `The released commit ${RELEASE} is not in this checkout's history. In a shallow clone: git fetch --unshallow`,
);

/** Builds the released commit, once for each checkout. A build that fails leaves nothing behind. */
export function buildRelease() {
  if (existsSync(FOLDERS.released)) return;
  mkdirSync(CACHE, { recursive: true });
  const cwd = mkdtempSync(join(CACHE, "building-"));
  try {
    const archive = join(cwd, "release.tar");
    const paths = ["src", "scripts", "package.json", "tsconfig.json", "openapi.yaml"];
    execFileSync("git", ["archive", "--output", archive, RELEASE, ...paths], { cwd: ROOT });
    execFileSync("tar", ["-xf", archive], { cwd });
    // The build reads its dependencies' licences from ./node_modules.
    symlinkSync(join(ROOT, "node_modules"), join(cwd, "node_modules"));
    const PATH = join(ROOT, "node_modules/.bin") + delimiter + process.env.PATH;
    execFileSync(process.execPath, ["scripts/build.js"], {
      cwd,
      env: { ...process.env, PATH },
      stdio: "inherit",
    });
    renameSync(cwd, FOLDERS.released);
  } finally {
    rmSync(cwd, { recursive: true, force: true });
  }
}

export const commandOf = (build: Build) => join(FOLDERS[build], "dist/cli/main.js");

export const clientOf = (build: Build): Promise<typeof ClientModule> =>
  import(pathToFileURL(join(FOLDERS[build], "dist/client/index.js")).href);
