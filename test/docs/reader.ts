import { execFile, spawn } from "node:child_process";
import { once } from "node:events";
import { existsSync, mkdirSync, symlinkSync } from "node:fs";
import { join } from "node:path";
import { promisify } from "node:util";
import { Client } from "@modelcontextprotocol/sdk/client/index.js";
import { StdioClientTransport } from "@modelcontextprotocol/sdk/client/stdio.js";
import { expect, onTestFinished } from "vitest";
import { readPolicyFolder } from "../../src/catalog/folder.js";
import { loadPolicy } from "../../src/policy/index.js";
import { scrape } from "../server/scrape.js";
import { MAIN, ROOT } from "../support/command.js";
import { freePort } from "../support/ports.js";
import { scratchFolder, writeFiles } from "../support/scratch.js";
import { callsTo, tokenOf } from "../support/service.js";
import { type Block, expectAsShown } from "./blocks.js";

/** `npm run check-package` names a project in which it has installed the package. Otherwise the checkout stands in. */
function linkPackages(folder: string) {
  const modules = join(folder, "node_modules");
  const project = process.env.MANUAL_PROJECT;
  if (project) return symlinkSync(join(project, "node_modules"), modules);
  mkdirSync(join(modules, ".bin"), { recursive: true });
  symlinkSync(ROOT, join(modules, "failshut"));
  symlinkSync(MAIN, join(modules, ".bin/failshut"));
  for (const name of ["@langchain", "@modelcontextprotocol", "zod"])
    symlinkSync(join(ROOT, "node_modules", name), join(modules, name));
}

const SERVE = /^(failshut serve .*)\n/m;

/**
 * Someone who follows a page in a new project, with a home folder and a port of their own. They type each `sh` block
 * into one shell, run each `js` block, and save each block that starts with a file's name. Any other YAML is a policy,
 * which must load without a warning, and any other JSON is a server for their MCP client.
 */
export async function openReader(replacements: Record<string, string> = {}, variables = {}) {
  const home = scratchFolder({ shell: "" });
  const cwd = scratchFolder();
  linkPackages(cwd);
  const port = await freePort();
  const url = `http://127.0.0.1:${port}`;
  // No other variable is passed on, as one could lead `failshut install` to the real settings of a coding agent.
  const env = {
    HOME: home,
    PATH: `${cwd}/node_modules/.bin:${process.env.PATH}`,
    FAILSHUT_PORT: String(port),
    FAILSHUT_URL: url,
    FAILSHUT_ADMIN_TOKEN: tokenOf("admin"),
    FAILSHUT_TOKEN: tokenOf("admin"),
    ...variables,
  };
  const inShell = (script: string) => ["-c", `set -eo pipefail; . ~/shell; cd "$PWD"\n${script}`];
  const run = async (program: string, args: string[]) => {
    const { stdout, stderr } = await promisify(execFile)(program, args, { cwd, env }).catch((error) => {
      throw new Error(error.message + error.stdout);
    });
    return stdout + stderr;
  };
  const type = (script: string) => run("bash", inShell(`${script}\n{ export -p; declare -f; } >~/shell`));

  let stopService: (() => Promise<unknown>) | undefined;
  onTestFinished(async () => {
    await stopService?.();
    // A page that failed halfway has left the hook's process running.
    if (existsSync(join(home, ".claude/settings.json"))) await type("failshut uninstall claude-code");
  });

  /** Runs in a second terminal, in place of the service that ran there. */
  async function serve(command: string) {
    await stopService?.();
    const child = spawn("bash", inShell(`exec ${command}`), { cwd, env });
    const exited = once(child, "close");
    stopService = () => (child.kill("SIGKILL"), exited);
    let output = "";
    await new Promise<void>((resolve, reject) => {
      child.stderr.on("data", (text) => (output += text));
      child.stdout.on("data", (text) => (output += text).includes("listening on") && resolve());
      void exited.then(() => reject(new Error(`\`${command}\` ended:\n${output}`)));
    });
    return output;
  }

  /** A person is slower than the service, which loads an edit and writes its records before they type on. */
  async function settled() {
    const { policy } = await loadPolicy({ bundle: (await readPolicyFolder(join(cwd, "policies"))).files });
    const isSettled = async () => {
      const series = await scrape(callsTo(url));
      const written = series['records_total{result="written"}'];
      return (
        series[`policy_info{role="active",version="${policy!.version}"}`] === 1 &&
        (written === undefined || written === series.decision_duration_seconds_count)
      );
    };
    await expect.poll(isSettled, { timeout: 20_000 }).toBe(true);
  }

  async function useMcpServer({ command, args }: { command: string; args: string[] }) {
    const client = new Client({ name: "reader", version: "1" });
    await client.connect(new StdioClientTransport({ command, args, cwd, env }));
    const reading = client.callTool({ name: "files__list_allowed_directories", arguments: {} });
    expect(JSON.stringify(await reading.finally(() => client.close()))).toContain(cwd);
  }

  async function follow({ language, text: written }: Block) {
    const text = Object.entries({ "http://127.0.0.1:7480": url, ...replacements }).reduce(
      (all, [from, to]) => all.replaceAll(from, to),
      written,
    );
    const [, file] = /^(?:#|\/\/) (\S+\.\w+)\n/.exec(text) ?? [];
    let output = "";
    if (file) {
      writeFiles(cwd, { [file]: text });
      if (stopService && file.startsWith("policies/")) await settled();
      return;
    } else if (language === "yaml") {
      const { diagnostics } = await loadPolicy({ bundle: [{ path: "policy.yaml", text }] });
      expect(diagnostics).toEqual([]);
    } else if (language === "js") {
      writeFiles(cwd, { "example.mjs": text });
      output = await run(process.execPath, ["example.mjs"]);
    } else if (language === "json") {
      await useMcpServer(JSON.parse(text.replaceAll("/path", cwd)));
    } else if (language === "sh") {
      for (const part of text.split(SERVE).filter(Boolean))
        output += await (part.startsWith("failshut serve ") ? serve(part) : type(part));
    } else {
      throw new Error(`No test runs this block:\n${text}`);
    }
    expectAsShown({ language, text }, output);
  }

  return { url, home, cwd, type, serve, settled, follow };
}
