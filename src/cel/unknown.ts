/** Something that went wrong in an expression. */
export interface Fault {
  /** Fixed wording that never quotes request data, so that it may go in the audit trail. */
  readonly cause: string;
  /** The source of the sub-expression that failed. */
  readonly text: string;
}

/** The base of every object that is not plain data, so that one `instanceof` tells them from maps. */
export abstract class Tagged {
  abstract readonly kind: string;
}

/** The absence of a value, and every reason for it. */
export class Unknown extends Tagged {
  readonly kind = "unknown";

  private constructor(
    /** Every fact that could not be gathered and contributed. */
    readonly missing: readonly string[],
    /** Set if anything other than a missing fact contributed. */
    readonly fault: Fault | undefined,
    /** The source of the first sub-expression that had no value; empty until an expression meets it. */
    readonly text: string,
  ) {
    super();
  }

  /** A fact that could not be gathered, such as `check:relevance` or `store`. */
  static missing(fact: string): Unknown {
    return new Unknown([fact], undefined, "");
  }

  /** A fault. The `cause` must not quote request data. */
  static failed(cause: string, text = ""): Unknown {
    return new Unknown([], { cause, text }, text);
  }

  /** The same unknown, traced to the sub-expression `text` unless it already names one. */
  at(text: string): Unknown {
    if (this.text !== "") return this;
    return new Unknown(this.missing, this.fault && { cause: this.fault.cause, text }, text);
  }

  /** The reasons of both, when `other` is unknown too. */
  merge(other: unknown): Unknown {
    if (!(other instanceof Unknown)) return this;
    const more = other.missing.filter((fact) => !this.missing.includes(fact));
    const fault = this.fault ?? other.fault;
    if (more.length === 0 && fault === this.fault) return this;
    return new Unknown([...this.missing, ...more], fault, this.text);
  }
}

// Every way in which an expression can fail. The wording is fixed, because it goes in the audit trail.

export const NO_SUCH_KEY = Unknown.failed("no such key");
export const NO_SUCH_INDEX = Unknown.failed("an index is out of range");
export const NO_SUCH_NAME = Unknown.failed("no such name");
export const NOT_A_MAP = Unknown.failed("a field was read from a value that is not a map");
export const NOT_A_BOOLEAN = Unknown.failed("not a Boolean");
export const NOT_A_COLLECTION = Unknown.failed("not a list or a map");
export const WRONG_TYPES = Unknown.failed("no overload for values of these types");
export const MIXED_NUMBERS = Unknown.failed("no overload for arithmetic on an int and a double");
export const BAD_MAP_KEY = Unknown.failed("a map key is repeated, or of a type that cannot be a key");
export const DIVISION_BY_ZERO = Unknown.failed("division by zero");
export const OUT_OF_RANGE = Unknown.failed("a result is out of range");
export const BAD_ARGUMENT = Unknown.failed("an argument is malformed or out of range");
export const BAD_NUMBER = Unknown.failed("a string is not a number");
export const BAD_TIMESTAMP = Unknown.failed("a string is not a timestamp");
export const BAD_DURATION = Unknown.failed("a string is not a duration");
export const BAD_TIME_ZONE = Unknown.failed("a string is not a time zone");
export const BAD_PATTERN = Unknown.failed("a regular expression is malformed or too long");
export const BUDGET_USED_UP = Unknown.failed("the step budget is used up");
export const CRASHED = Unknown.failed("the evaluation failed unexpectedly");

export function isOverBudget({ fault }: Unknown): boolean {
  return fault?.cause === BUDGET_USED_UP.fault?.cause;
}
