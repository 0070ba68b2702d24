// The only file that knows Z3. It is loaded on first use, so nothing else needs it installed.
import type { Z3_ast, Z3_context, Z3_func_decl, Z3_model, Z3_solver, Z3_sort } from "z3-solver";
import { within } from "../protocol/deadline.js";
import { remember } from "../policy/remember.js";
import type { Operator, Sort, Term } from "./terms.js";

type Library = typeof import("z3-solver");
type Instance = Awaited<ReturnType<Library["init"]>>;
type Api = Instance["Z3"];

export class SolverMissing extends Error {
  constructor() {
    super("Proofs need the solver Z3, which is optional. Install it beside failshut: npm install z3-solver");
  }
}

/** The solver gave no answer in the time that it had. */
export class OutOfTime extends Error {}

/** The values that the solver has chosen. */
export interface Model {
  holds(term: Term): boolean;
  /** The nearest double. */
  number(term: Term): number;
  /** A text that the formula names, or else a number that stands for some other text. */
  text(term: Term): string | number;
}

export type Answer =
  | { readonly kind: "possible"; readonly model: Model }
  /** `conflict` holds those of the assumptions that had a part in it. */
  | { readonly kind: "impossible"; readonly conflict: readonly Term[] }
  | { readonly kind: "unknown" };

const INTERRUPT_EVERY_MS = 20;
const STOPPING_MS = 15_000;

export class Solver {
  #running: { instance: Instance; context: Z3_context } | undefined;

  private constructor(private readonly library: Library) {}

  static async load(): Promise<Solver> {
    try {
      return new Solver(await import("z3-solver"));
    } catch (error) {
      throw (error as NodeJS.ErrnoException).code === "ERR_MODULE_NOT_FOUND" ? new SolverMissing() : error;
    }
  }

  /** Lends out one formula at a time. `deadline` is on the `performance.now()` clock. */
  async withFormula<T>(deadline: number, use: (formula: Formula) => Promise<T>): Promise<T> {
    const { instance, context } = (this.#running ??= await this.#start());
    const formula = new Formula(instance.Z3, context, async (checking) => {
      const status = await within(checking, deadline);
      if (status !== "late") return status;
      // An interruption is lost if the check has not begun yet.
      const interrupting = setInterval(() => instance.Z3.interrupt(context), INTERRUPT_EVERY_MS);
      await within(checking, performance.now() + STOPPING_MS).finally(() => clearInterval(interrupting));
      // Whether or not it has stopped, nothing more is asked of it.
      await this.close();
      throw new OutOfTime();
    });
    try {
      return await use(formula);
    } finally {
      if (this.#running) formula.release();
    }
  }

  async close(): Promise<void> {
    const running = this.#running;
    this.#running = undefined;
    if (running) await this.library.killThreads(running.instance.em);
  }

  async #start(): Promise<{ instance: Instance; context: Z3_context }> {
    // It complains if a thread is ended while it tidies up. Real errors come back through its interface.
    const instance = await this.library.init({ printErr: () => undefined });
    return { instance, context: instance.Z3.mk_context_rc(instance.Z3.mk_config()) };
  }
}

/** Far from the numbers that the solver picks by itself. */
const FIRST_TEXT = 1e9;
const TEXT_SPACING = 1000;
/** Enough to tell the smallest double from zero. */
const DECIMALS = 350;

export class Formula {
  readonly #solver: Z3_solver;
  readonly #kept: Z3_ast[] = [];
  readonly #models: Z3_model[] = [];
  readonly #translated = new Map<Term, Z3_ast>();
  readonly #declared = new Map<string, Z3_func_decl>();
  readonly #numerals = new Map<number | bigint, Z3_ast>();
  readonly #numbers = new Map<string, number>();
  readonly #texts = new Map<number, string>();
  readonly #sorts: Record<Sort, Z3_sort>;

  constructor(
    private readonly z3: Api,
    private readonly context: Z3_context,
    private readonly inTime: (checking: Promise<number>) => Promise<number>,
  ) {
    this.#solver = z3.mk_simple_solver(context);
    z3.solver_inc_ref(context, this.#solver);
    this.#sorts = {
      Bool: this.#keep(z3.mk_bool_sort(context)),
      Int: this.#keep(z3.mk_int_sort(context)),
      Real: this.#keep(z3.mk_real_sort(context)),
    };
  }

  /** Every text that the formula names. */
  get texts(): string[] {
    return [...this.#numbers.keys()];
  }

  /** Every number that the formula names. */
  get numbers(): number[] {
    return [...this.#numerals.keys()].map(Number).filter((value) => !this.#texts.has(value));
  }

  add(term: Term): void {
    this.z3.solver_assert(this.context, this.#solver, this.#translate(term));
    this.#refuseError();
  }

  /** A model lasts as long as the formula. */
  async check(assumptions: readonly Term[]): Promise<Answer> {
    const { z3, context } = this;
    const assumed = assumptions.map((term) => this.#translate(term));
    const status = await this.inTime(z3.solver_check_assumptions(context, this.#solver, assumed));
    this.#refuseError();
    if (status === 0) return { kind: "unknown" };
    if (status === 1) return { kind: "possible", model: this.#model() };

    const core = z3.solver_get_unsat_core(context, this.#solver);
    z3.ast_vector_inc_ref(context, core);
    const blamed = new Set(
      Array.from({ length: z3.ast_vector_size(context, core) }, (_, at) =>
        z3.ast_vector_get(context, core, at),
      ),
    );
    z3.ast_vector_dec_ref(context, core);
    return { kind: "impossible", conflict: assumptions.filter((term) => blamed.has(this.#translate(term))) };
  }

  release(): void {
    const { z3, context } = this;
    for (const model of this.#models) z3.model_dec_ref(context, model);
    z3.solver_dec_ref(context, this.#solver);
    for (const ast of this.#kept) z3.dec_ref(context, ast);
  }

  #model(): Model {
    const { z3, context } = this;
    const model = z3.solver_get_model(context, this.#solver);
    z3.model_inc_ref(context, model);
    this.#models.push(model);
    const valueOf = (term: Term): Z3_ast =>
      this.#keep(z3.model_eval(context, model, this.#translate(term), true));
    const number = (term: Term): number =>
      Number.parseFloat(z3.get_numeral_decimal_string(context, valueOf(term), DECIMALS));
    return {
      holds: (term) => Number(z3.get_bool_value(context, valueOf(term))) === 1,
      number,
      text: (term) => {
        const value = number(term);
        return this.#texts.get(value) ?? value;
      },
    };
  }

  #translate(term: Term): Z3_ast {
    return remember(this.#translated, term, () => this.#keep(this.#make(term)));
  }

  #make(term: Term): Z3_ast {
    const { z3, context } = this;
    switch (term.op) {
      case "true":
        return z3.mk_true(context);
      case "false":
        return z3.mk_false(context);
      case "number":
        return this.#numeral(term.value);
      case "text": {
        const value = remember(
          this.#numbers,
          term.value,
          () => FIRST_TEXT + this.#numbers.size * TEXT_SPACING,
        );
        this.#texts.set(value, term.value);
        return this.#numeral(value);
      }
      case "free": {
        const args = term.args.map((arg) => this.#translate(arg));
        const value = this.#keep(z3.mk_app(context, this.#declaration(term), args));
        return term.sort === "Int" ? z3.mk_int2real(context, value) : value;
      }
      default:
        return this.#operation(
          term.op,
          term.args.map((arg) => this.#translate(arg)),
        );
    }
  }

  #operation(op: Operator, args: Z3_ast[]): Z3_ast {
    const { z3, context } = this;
    const [a, b, c] = args as [Z3_ast, Z3_ast, Z3_ast];
    switch (op) {
      case "and":
        return z3.mk_and(context, args);
      case "or":
        return z3.mk_or(context, args);
      case "not":
        return z3.mk_not(context, a);
      case "ite":
        return z3.mk_ite(context, a, b, c);
      case "=":
        return z3.mk_eq(context, a, b);
      case "<=":
        return z3.mk_le(context, a, b);
      case "+":
        return z3.mk_add(context, args);
      case "-":
        return z3.mk_sub(context, args);
      case "*":
        return z3.mk_mul(context, args);
      case "/":
        return z3.mk_div(context, a, b);
      case "floor":
        return z3.mk_int2real(context, this.#keep(z3.mk_real2int(context, a)));
    }
  }

  #declaration({ name, sort, args }: Extract<Term, { op: "free" }>): Z3_func_decl {
    return remember(this.#declared, `${sort} ${args.length} ${name}`, () => {
      const symbol = this.z3.mk_int_symbol(this.context, this.#declared.size);
      const domain = args.map(() => this.#sorts.Real);
      return this.#keep(this.z3.mk_func_decl(this.context, symbol, domain, this.#sorts[sort]));
    });
  }

  #numeral(value: number | bigint): Z3_ast {
    return remember(this.#numerals, value, () =>
      this.#keep(this.z3.mk_numeral(this.context, exactFraction(value), this.#sorts.Real)),
    );
  }

  /** Z3 frees whatever has no reference, and gives a null pointer for whatever it refuses. */
  #keep<T extends Z3_ast | Z3_sort | Z3_func_decl>(pointer: T | null): T {
    if (!pointer) throw new Error("The solver refused a part of the formula.");
    this.z3.inc_ref(this.context, pointer);
    this.#kept.push(pointer);
    return pointer;
  }

  #refuseError(): void {
    const code = this.z3.get_error_code(this.context);
    if (Number(code) !== 0)
      throw new Error(`The solver failed: ${this.z3.get_error_msg(this.context, code)}`);
  }
}

/** 0.1 is not a tenth, and the solver must know it. */
function exactFraction(value: number | bigint): string {
  if (typeof value === "bigint") return String(value);
  if (!Number.isFinite(value)) throw new RangeError("Only a finite number is a fraction.");
  let [numerator, denominator] = [value, 1n];
  while (!Number.isInteger(numerator)) [numerator, denominator] = [numerator * 2, denominator * 2n];
  return `${BigInt(numerator)}/${denominator}`;
}
