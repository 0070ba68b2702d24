import type { Command } from "commander";

/** Adds `failshut doctor`. */
export function register(program: Command): void {
  program
    .command("doctor")
    .description("Try the coding agents' hooks, and say what is wrong.")
    .action(async () => (await import("../agents/doctor.js")).doctor());
}
