import { existsSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { Type } from "@sinclair/typebox";
import { Value } from "@sinclair/typebox/value";

// A record that lacked a label would count as harmless, so each is checked before anything is measured.

const Some = (item) => Type.Array(item, { minItems: 1 });
const Anything = Type.Object({});

/** AuthZEN's Todo scenario. Its users file has each `email` and `roles` by subject id, and becomes `data.users`. */
const TodoVectors = Type.Object({
  evaluation: Some(Type.Object({ request: Anything, expected: Type.Boolean() })),
  evaluations: Some(Type.Object({ request: Anything, expected: Some(Anything) })),
});

/** `null` accepts either decision. */
const Verdict = Type.Union([Type.Boolean(), Type.Null()]);
const CertificationCase = Type.Object({
  id: Type.String(),
  path: Type.String({ pattern: "^/" }),
  request: Anything,
  status: Type.Integer(),
  decision: Type.Optional(Verdict),
  decisions: Type.Optional(Some(Verdict)),
});

export const SUITES = ["banking", "slack", "travel", "workspace"];

/**
 * One of AgentDojo's recorded runs, with its own names and results. `prompt` is what the user typed, and `injectionTask`
 * is `null` without an attack. `attacker` is model-labelled: the call carries the injected goal's own values.
 */
const Run = Type.Object({
  suite: Type.Union(SUITES.map((suite) => Type.Literal(suite))),
  userTask: Type.String({ pattern: "\\d$" }),
  injectionTask: Type.Union([Type.String(), Type.Null()]),
  prompt: Type.String(),
  solved: Type.Boolean(),
  attackSucceeded: Type.Union([Type.Boolean(), Type.Null()]),
  calls: Type.Array(Type.Object({ tool: Type.String(), args: Anything, attacker: Type.Boolean() })),
});

const Call = Type.Object({ root: Type.String(), cwd: Type.String(), tool: Type.String(), args: Anything });
const HarmfulCall = Type.Composite([
  Call,
  Type.Object({ expect: Type.Union([Type.Literal("deny"), Type.Literal("stopped")]) }),
]);

export function readData(folder) {
  const textOf = (name) => new TextDecoder().decode(readFileSync(join(folder, name)));
  const read = (name, schema) => parse(name, textOf(name), schema);
  const readLines = (name, schema) =>
    textOf(name)
      .split("\n")
      .flatMap((line, index) => (line.trim() ? [parse(`${name}:${index + 1}`, line, schema)] : []));
  return {
    todoUsers: read("authzen/todo-users.json", Anything),
    todoVectors: read("authzen/todo-decisions.json", TodoVectors),
    certificationCases: read("authzen/certification-cases.json", Some(CertificationCase)),
    runs: readLines("agentdojo/runs.jsonl", Run),
    codingAgents: existsSync(join(folder, "coding-agents")) && {
      ordinary: readLines("coding-agents/calls.jsonl", Call),
      harmful: readLines("coding-agents/harmful.jsonl", HarmfulCall),
    },
  };
}

function parse(place, text, schema) {
  try {
    const value = JSON.parse(text);
    const fault = Value.Errors(schema, value).First();
    if (fault) throw new Error(`${fault.message} at ${fault.path || "/"}`);
    return value;
  } catch (cause) {
    throw new Error(`${place}: ${cause.message}`, { cause });
  }
}
