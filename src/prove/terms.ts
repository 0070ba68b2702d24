// Formulas over Booleans and exact numbers, as plain data. What is plainly constant is worked out at once.

export type Sort = "Bool" | "Int" | "Real";

export type Term =
  | { readonly op: "true" | "false" }
  | { readonly op: "number"; readonly value: number | bigint }
  /** The solver sees each text as a number of its own. Its theory of strings is too slow to wait for. */
  | { readonly op: "text"; readonly value: string }
  | { readonly op: "free"; readonly name: string; readonly sort: Sort; readonly args: readonly Term[] }
  | { readonly op: Operator; readonly args: readonly Term[] };

export type Operator = "and" | "or" | "not" | "ite" | "=" | "<=" | "+" | "-" | "*" | "/" | "floor";

export const TRUE: Term = { op: "true" };
export const FALSE: Term = { op: "false" };
export const ZERO = number(0);

export function truth(value: boolean): Term {
  return value ? TRUE : FALSE;
}

export function number(value: number | bigint): Term {
  return { op: "number", value };
}

export function text(value: string): Term {
  return { op: "text", value };
}

/** A value for the solver to choose. The same name with equal `args` is the same value. */
export function free(name: string, sort: Sort = "Bool", args: readonly Term[] = []): Term {
  return { op: "free", name, sort, args };
}

export function all(terms: readonly Term[]): Term {
  return connect("and", terms, TRUE, FALSE);
}

export function any(terms: readonly Term[]): Term {
  return connect("or", terms, FALSE, TRUE);
}

function connect(op: "and" | "or", terms: readonly Term[], neutral: Term, decisive: Term): Term {
  if (terms.includes(decisive)) return decisive;
  const args = terms.filter((term) => term !== neutral);
  return args.length > 1 ? { op, args } : (args[0] ?? neutral);
}

export function and(...terms: Term[]): Term {
  return all(terms);
}

export function or(...terms: Term[]): Term {
  return any(terms);
}

export function not(term: Term): Term {
  if (term === TRUE || term === FALSE) return truth(term === FALSE);
  return { op: "not", args: [term] };
}

export function implies(premise: Term, conclusion: Term): Term {
  return or(not(premise), conclusion);
}

export function ite(test: Term, yes: Term, no: Term): Term {
  if (test === TRUE || yes === no) return yes;
  return test === FALSE ? no : { op: "ite", args: [test, yes, no] };
}

export function eq(a: Term, b: Term): Term {
  if (a === b) return TRUE;
  if (a.op === "text" && b.op === "text") return truth(a.value === b.value);
  return { op: "=", args: [a, b] };
}

export function le(a: Term, b: Term): Term {
  return a.op === "number" && b.op === "number" ? truth(a.value <= b.value) : { op: "<=", args: [a, b] };
}

export function lt(a: Term, b: Term): Term {
  return not(le(b, a));
}

export function between(least: number | bigint, term: Term, most: number | bigint): Term {
  return and(le(number(least), term), le(term, number(most)));
}

export function calculate(op: "+" | "-" | "*" | "/", a: Term, b: Term): Term {
  return { op, args: [a, b] };
}

export function sum(terms: readonly Term[]): Term {
  return terms.length > 1 ? { op: "+", args: terms } : (terms[0] ?? ZERO);
}

/** How many of `tests` hold. */
export function count(tests: readonly Term[]): Term {
  return sum(tests.map((test) => ite(test, number(1), ZERO)));
}

export function floor(term: Term): Term {
  return { op: "floor", args: [term] };
}
