import { types } from "node:util";
import type { ModelMessage, Tool, ToolSet } from "ai";
import { askEarly, type Continuation } from "./early-call.js";
import { checkOptions } from "./options.js";
import {
  type Body,
  copyWith,
  guardCall,
  outputOf,
  pauses,
  type ToolCall,
  type ToolOptions,
  unguardable,
  withPermit,
} from "./tool-call.js";

export type { CallResult } from "./options.js";
export { GuardError, permitOf } from "./tool-call.js";

// Not by its name, which takes a type argument in version 7 and none in version 6.
type Execution = Parameters<NonNullable<Tool["execute"]>>[1];
type Runtime = Omit<Execution, "abortSignal">;
type Input = Record<string, unknown>;
type Show = (output: unknown) => Promise<void>;

export type GuardedToolCall = ToolCall<Runtime>;
export type GuardToolsOptions = ToolOptions<Runtime>;

/** Copies of Vercel AI SDK tools that run only on an allow. Throws for a tool that cannot be guarded. */
export function guardTools<Tools extends ToolSet>(tools: Tools, options: GuardToolsOptions): Tools {
  checkOptions(options);
  if (Array.isArray(tools)) throw new TypeError("`tools` must be an object of tools by name, not a list.");
  const guarded = Object.entries(tools).map(([name, tool]) => [name, guardTool(name, tool, options)]);
  return Object.fromEntries(guarded) as Tools;
}

function guardTool(name: string, tool: Tool, options: GuardToolsOptions): Tool {
  const execute = tool?.execute;
  if (typeof execute !== "function") {
    throw unguardable(name, "it has no `execute`, so the provider or a client runs it");
  }
  const callOf = (args: Input, runtime: Runtime): GuardedToolCall => ({
    name,
    args,
    runtime,
    id: runtime.toolCallId,
  });
  // By the input object, which the SDK hands to both functions: call ids can repeat from one run to the next.
  const asked = new WeakMap<Input, Continuation>();

  async function needsApproval(input: Input, runtime: Runtime): Promise<boolean> {
    const own = tool.needsApproval;
    if (typeof own === "function" ? await own.call(tool, input, runtime) : own) return true;
    // On resuming, the SDK drops a call that no longer needs approval. `execute` will ask the service.
    if (wasPaused(runtime.toolCallId, runtime.messages)) return true;
    if (Object(input) !== input) return false;
    const early = await askEarly(options, callOf(input, runtime));
    if (early !== "pending") asked.set(input, early);
    return early === "pending";
  }

  const run = async (input: Input, runtime: Execution, show?: Show): Promise<unknown> => {
    const signal = runtime.abortSignal;
    const body: Body = (args, held, permit) =>
      lastOutput(execute.call(tool, args, withPermit(runtime, permit)), held ? undefined : show, signal);
    const early = asked.get(input);
    asked.delete(input);
    const ending = outputOf(
      await (early?.({ body, signal }) ?? guardCall(options, callOf(input, runtime), { body, signal })),
    );
    // A thrown error reaches the model as text, and leaves the tool's output type and `toModelOutput` true.
    if (ending.kind === "error") throw ending.error;
    return ending.output;
  };

  return copyWith(tool, {
    execute: types.isGeneratorFunction(execute)
      ? streaming(run)
      : (input: Input, runtime: Runtime) => run(input, runtime),
    ...(pauses(options) && { needsApproval }),
  });
}

function wasPaused(toolCallId: string, messages: ModelMessage[]): boolean {
  return messages.some(
    ({ content }) =>
      Array.isArray(content) &&
      content.some((part) => part.type === "tool-approval-request" && part.toolCallId === toolCallId),
  );
}

/** A tool that streams gives preliminary outputs, and the last one is its result. */
async function lastOutput(returned: unknown, show?: Show, signal?: AbortSignal): Promise<unknown> {
  if (!(Symbol.asyncIterator in Object(returned))) return returned;
  let last: unknown;
  for await (last of returned as AsyncIterable<unknown>) {
    await show?.(last);
    signal?.throwIfAborted();
  }
  return last;
}

/** The SDK streams only what `execute` returns at once, so a generator needs a generator. */
function streaming(
  run: (input: Input, runtime: Execution, show: Show) => Promise<unknown>,
): (input: Input, runtime: Execution) => AsyncGenerator {
  return async function* (input, runtime) {
    const { readable, writable } = new TransformStream<unknown, unknown>();
    const writer = writable.getWriter();
    let shown = false;
    const ended = run(input, runtime, (output) => {
      shown = true;
      return writer.write(output);
    });
    // Closing fails only when the reader has left.
    ended.finally(() => writer.close()).catch(() => {});
    yield* readable;
    const output = await ended;
    if (!shown) yield output;
  };
}
