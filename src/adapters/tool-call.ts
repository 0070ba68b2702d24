import type { Fallback, GuardStatus, JsonObject } from "../client/index.js";
import { quoted } from "../protocol/printable.js";
import {
  type AdapterOptions,
  announce,
  type CallResult,
  holdsResult,
  resolveParts,
  undescribed,
} from "./options.js";

/** One call of a tool, as the functions in the options see it. */
export interface ToolCall<Runtime> {
  name: string;
  /** As the tool's schema parsed them. The model chose them, and nothing has checked them yet. */
  args: Record<string, unknown>;
  /** The framework's id for the call. */
  id: string | undefined;
  /** What the framework hands a tool besides its arguments. */
  runtime: Runtime;
}

/** Settings for a set of guarded tools. */
export interface ToolOptions<Runtime> extends AdapterOptions<ToolCall<Runtime>> {
  /** Goes before each tool's name to make the action's. */
  prefix?: string;
  /** False tells the model of a pending approval, rather than pausing the framework. */
  pause?: boolean;
  /** By tool name: what stands in for the tool's result during an outage. */
  fallbacks?: Record<string, Fallback<JsonObject, unknown>>;
}

/** The tool's own code. While `held`, it must show nobody anything but what it returns. */
export type Body = (args: Record<string, unknown>, held: boolean, permit: string | undefined) => unknown;

export interface Dispatch {
  body: Body;
  signal: AbortSignal | undefined;
  startWhen?: () => Promise<void>;
}

/** Runs the body on an allow, and tells the host how the call ended. Never rejects. */
export async function guardCall<Runtime>(
  options: ToolOptions<Runtime>,
  call: ToolCall<Runtime>,
  dispatch: Dispatch,
): Promise<CallResult> {
  return announce(options, call, await attempt(options, call, dispatch));
}

export async function attempt<Runtime>(
  options: ToolOptions<Runtime>,
  call: ToolCall<Runtime>,
  { body, signal, startWhen }: Dispatch,
): Promise<CallResult> {
  const { gate, prefix = "", runKey = call.id, waitForApprovalMs, onPending, isCleanFailure } = options;
  let parts;
  try {
    parts = await resolveParts({ ...options, runKey }, call);
  } catch (error) {
    return undescribed(error);
  }
  return gate.guard(
    { ...parts, action: prefix + call.name, args: call.args as JsonObject },
    (args, { decision, permit }) => body(args, holdsResult(decision), permit),
    {
      signal,
      startWhen,
      waitForApprovalMs,
      fallback: fallbackOf(options, call.name),
      onPending: (decision) => onPending?.(decision, call),
      isCleanFailure: (error) => isCleanFailure?.(error, call) === true,
    },
  );
}

/** Whether a pending approval pauses the framework. A call that waits by itself does not. */
export function pauses<Runtime>({ pause, waitForApprovalMs }: ToolOptions<Runtime>): boolean {
  return pause !== false && !waitForApprovalMs;
}

export function fallbackOf<Runtime>(
  { fallbacks = {} }: ToolOptions<Runtime>,
  name: string,
): Fallback<JsonObject, unknown> | undefined {
  return Object.hasOwn(fallbacks, name) ? fallbacks[name] : undefined;
}

/** The error for a tool whose work would not pass through the gate. */
export function unguardable(name: unknown, reason: string): TypeError {
  const tool = typeof name === "string" ? `The tool ${quoted(name)}` : "A tool without a name";
  return new TypeError(`${tool} cannot be guarded: ${reason}.`);
}

/** A guarded tool gave no result. The message is safe to show a model; the cause is for the host. */
export class GuardError extends Error {
  override readonly name = "GuardError";
  readonly status: GuardStatus;

  constructor({ status, message, error }: CallResult) {
    // A clean failure's text helps a model to correct itself. Any other could talk it into a repeat.
    const detail = status === "failed" && error instanceof Error ? ` ${error.message}` : "";
    super(message + detail, error === undefined ? undefined : { cause: error });
    this.status = status;
  }
}

/** What the framework gets as the tool's output, or why there is none. */
export function outputOf(
  result: CallResult,
): { kind: "output"; output: unknown } | { kind: "error"; error: GuardError } {
  if (result.status === "completed") return { kind: "output", output: result.value };
  if (result.status === "indeterminate" && "fallback" in result)
    return { kind: "output", output: result.fallback };
  return { kind: "error", error: new GuardError(result) };
}

/** What the framework hands a tool besides its arguments, with the call's permit if it has one. */
export function withPermit<Runtime extends object>(runtime: Runtime, permit: string | undefined): Runtime {
  return permit === undefined ? runtime : copyWith(runtime, { permit });
}

/** The permit of a guarded tool's call, from the last parameter that the framework gives the tool. */
export function permitOf(runtime: object | undefined): string | undefined {
  return (Object(runtime) as { permit?: string }).permit;
}

/** A copy with some members replaced. It keeps the class and the hidden members that frameworks go by. */
export function copyWith<T extends object>(original: T, replacements: object): T {
  return Object.create(Object.getPrototypeOf(original) as object | null, {
    ...Object.getOwnPropertyDescriptors(original),
    ...Object.getOwnPropertyDescriptors(replacements),
  }) as T;
}
