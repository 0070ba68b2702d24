import { Budget, Scope, Unknown, compile, parseExpression } from "../../src/cel/index.js";
import type { Expression, Program, Roots } from "../../src/cel/index.js";

export function parsed(source: string): Expression {
  const result = parseExpression(source);
  if ("problem" in result) throw new Error(`${source}: ${result.problem.message}`);
  return result.expression;
}

export function program(source: string, vars: Record<string, Program> = {}) {
  return compile(parsed(source), (name) => vars[name]);
}

export function scopeOf(roots: Partial<Roots> = {}, budget = new Budget()) {
  const defaults = {
    subject: {},
    action: "refund",
    resource: {},
    args: {},
    context: {},
    caller: {},
    data: {},
  };
  const facts = {
    session: {},
    checks: {},
    user: {},
    facts: {},
    result: null,
    now: Date.UTC(2027, 2, 1, 9),
    emergency: () => false,
  };
  return new Scope({ ...defaults, ...facts, ...roots }, budget);
}

export function run(source: string, roots: Partial<Roots> = {}) {
  return program(source).run(scopeOf(roots));
}

/** The cause of an outcome's fault, or the outcome itself if it is a value. */
export function causeOf(outcome: unknown) {
  return outcome instanceof Unknown ? outcome.fault?.cause : outcome;
}
