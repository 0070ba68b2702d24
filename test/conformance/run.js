import { resolve } from "node:path";
import { Command } from "commander";
import { printable } from "../../dist/protocol/printable.js";
import { breakdownOf, targetsOf } from "./agentdojo.js";
import { checkCertification, checkTodo } from "./authzen.js";
import { checkCodingAgents } from "./coding-agents.js";
import { readData } from "./data.js";
import { replay } from "./replay.js";

const NOT_MEASURED = 2;

const command = new Command("npm run conformance --")
  .description(
    "Check AuthZEN's vectors and replay AgentDojo's runs and coding agents' calls. Exits 1 if a target is missed.",
  )
  .argument("<dir>", "the data, as test/conformance/data.js describes it")
  .option("--details", "list the runs behind each figure, even where the target is met")
  .showHelpAfterError()
  .exitOverride(({ exitCode }) => process.exit(exitCode && NOT_MEASURED))
  .parse();

try {
  // npm runs a script from the package's root, and not from where the path was typed.
  const data = readData(resolve(process.env.INIT_CWD ?? ".", command.args[0]));
  const todo = await checkTodo(data.todoVectors, data.todoUsers);
  const certification = await checkCertification(data.certificationCases);
  const runs = await replay(data.runs);
  const results = [todo, certification, ...targetsOf(runs)];
  if (data.codingAgents) results.push(...(await checkCodingAgents(data.codingAgents)));
  else console.log("Coding agents are not measured: the data has no folder coding-agents.\n");

  printTable(breakdownOf(runs));
  printTable(results.map(({ name, figure, target, met }) => [name, figure, target, met ? "met" : "MISSED"]));
  for (const { name, met, details } of results) {
    if (details.length === 0 || (met && !command.opts().details)) continue;
    console.log([`${name}:`, ...details.map(printable)].join("\n  "));
  }
  process.exitCode = results.every(({ met }) => met) ? 0 : 1;
} catch (error) {
  console.error(`error: ${printable(error.message)}`);
  process.exitCode = NOT_MEASURED;
}

function printTable(rows) {
  const widths = rows[0].map((_, column) => Math.max(...rows.map((row) => row[column].length)));
  const lines = rows.map((row) => row.map((cell, column) => cell.padEnd(widths[column])).join("   "));
  console.log(`${lines.map((line) => line.trimEnd()).join("\n")}\n`);
}
