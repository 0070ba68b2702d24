import { spawnSync } from "node:child_process";

/** Whether a suite that needs `program` can run. */
export function hasProgram(program: string, debianPackage = program) {
  return available(
    spawnSync(program, ["--version"]).error === undefined,
    `\`${program}\` is not installed. On Debian or Ubuntu: apt-get install ${debianPackage}`,
  );
}

/** Whether a suite can run. If what it needs is not `present`, it is skipped with the advice, or fails under CI. */
export function available(present: boolean, advice: string) {
  if (present) return true;
  if (process.env.CI === "true") throw new Error(advice);
  process.stderr.write(`Skipping tests: ${advice}\n`);
  return false;
}
