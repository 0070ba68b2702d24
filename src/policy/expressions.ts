import { compile, type Expression, parseExpression, type Program } from "../cel/index.js";
import { canonicalJson } from "../protocol/digest.js";
import type { JsonObject } from "../protocol/json.js";
import { compileArguments } from "./args/index.js";
import { argumentsReadBy } from "./args/unread-defaults.js";
import type { Written } from "./format.js";
import type { ArgumentRead } from "./model.js";
import { remember } from "./remember.js";

type Path = readonly string[];
type Parsed = ReturnType<typeof parseExpression>;

/** What has been compiled for one layer. The build takes over what the lint leaves here. */
export class Compilations {
  readonly expressions = new Expressions();
  readonly #arguments = new Map<string, ReturnType<typeof compileArguments>>();

  arguments(schema: JsonObject | undefined): ReturnType<typeof compileArguments> {
    return remember(this.#arguments, canonicalJson(schema), () => compileArguments(schema));
  }
}

/** The expressions of one layer. Each distinct text is parsed and compiled once, however many rules share it. */
export class Expressions {
  readonly #parsed = new Map<string, Parsed>();
  readonly #programs = new Map<Expression, Program>();
  readonly #paths = new Map<Expression, readonly Path[]>();
  readonly #argsRead = new Map<Expression, readonly ArgumentRead[]>();
  readonly #distinctReads = new Map<string, ArgumentRead>();
  readonly #vars = new Map<string, Expression>();

  parse(written: Written): Parsed {
    const source = String(written);
    return remember(this.#parsed, source, () => parseExpression(source));
  }

  /** For text that was parsed before without a problem. */
  expression(written: Written): Expression {
    const parsed = this.parse(written);
    if ("problem" in parsed) throw new Error("An expression with a syntax error reached the build.");
    return parsed.expression;
  }

  /** Only for a var that is known to be in no cycle. */
  define(name: string, expression: Expression): void {
    this.#vars.set(name, expression);
  }

  variable(name: string): Expression | undefined {
    return this.#vars.get(name);
  }

  /** The vars that an expression reads, directly or through others. */
  varsBehind(expression: Expression): Map<string, Expression> {
    const found = new Map<string, Expression>();
    const visit = (reader: Expression): void => {
      for (const name of varsRead(reader)) {
        const read = this.#vars.get(name);
        if (read === undefined || found.has(name)) continue;
        found.set(name, read);
        visit(read);
      }
    };
    visit(expression);
    return found;
  }

  /** Every path that an expression reads, directly or through vars. */
  paths(expression: Expression): readonly Path[] {
    return remember(this.#paths, expression, () => {
      const paths: Path[] = [];
      for (const { reads } of [expression, ...this.varsBehind(expression).values()])
        for (const { path } of reads) paths.push(path);
      return paths;
    });
  }

  /** What an expression reads of `args`, directly or through vars. Equal reads are one object. */
  argsRead(expression: Expression): readonly ArgumentRead[] {
    return remember(this.#argsRead, expression, () =>
      [expression, ...this.varsBehind(expression).values()]
        .flatMap(({ tree }) => argumentsReadBy(tree))
        .map((read) => remember(this.#distinctReads, JSON.stringify(read), () => read)),
    );
  }

  program(expression: Expression): Program {
    return remember(this.#programs, expression, () => {
      const vars = new Map(
        [...this.varsBehind(expression)].map(([name, read]) => [name, this.program(read)]),
      );
      // A closure here would keep every syntax tree alive for as long as the program.
      return compile(expression, vars.get.bind(vars));
    });
  }
}

/** The vars that an expression itself reads. */
export function varsRead({ reads }: Expression): Set<string> {
  const names = new Set<string>();
  for (const { path } of reads) if (path[0] === "vars" && path[1] !== undefined) names.add(path[1]);
  return names;
}
