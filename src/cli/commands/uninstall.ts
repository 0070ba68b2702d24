import { Argument, type Command } from "commander";
import { type HostName, HOSTS } from "../../adapters/hooks/hosts.js";

/** Adds `failshut uninstall`. */
export function register(program: Command): void {
  program
    .command("uninstall")
    .description("Take the hook out of a coding agent's settings.")
    .addArgument(new Argument("<host>", "the coding agent").choices(Object.keys(HOSTS)))
    .action(async (host: HostName) => (await import("../agents/install.js")).uninstall(host));
}
