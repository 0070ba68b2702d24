import {
  type FunctionTool,
  invokeFunctionTool,
  type RunContext,
  type Tool,
  type UnknownContext,
} from "@openai/agents-core";
import { getFunctionToolDisplayName } from "@openai/agents-core/utils";
import {
  hasDynamicFunctionToolApprovalPolicy,
  prepareFunctionToolInput,
  setFunctionToolPreparedInput,
} from "@openai/agents-core/utils/internal";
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

type Args = Record<string, unknown>;

export type GuardedToolCall<Context = UnknownContext> = ToolCall<RunContext<Context>>;
export type GuardToolsOptions<Context = UnknownContext> = ToolOptions<RunContext<Context>>;

/** Copies of OpenAI Agents function tools that run only on an allow. Throws for any other tool. */
export function guardTools<
  const Tools extends readonly Pick<Tool, "type" | "name">[],
  Context = UnknownContext,
>(tools: Tools, options: GuardToolsOptions<Context>): { -readonly [Index in keyof Tools]: Tools[Index] } {
  checkOptions(options);
  return tools.map((tool) =>
    guardTool(tool as FunctionTool, options as GuardToolsOptions),
  ) as unknown as Tools;
}

function guardTool(tool: FunctionTool, options: GuardToolsOptions): FunctionTool {
  checkTool(tool);
  const name = getFunctionToolDisplayName(tool) ?? tool.name;
  const asked = new WeakMap<RunContext, Map<string, Continuation>>();

  async function needsApproval(runtime: RunContext, input: unknown, id?: string): Promise<boolean> {
    const parsed = prepareFunctionToolInput(tool, JSON.stringify(input))?.result;
    if (!parsed?.success) return false;
    if (await tool.needsApproval(runtime, parsed.value as string, id)) return true;
    if (!pauses(options)) return false;
    const early = await askEarly(options, { name, args: parsed.value as Args, id, runtime });
    if (early === "pending") return true;
    const calls = asked.get(runtime) ?? new Map<string, Continuation>();
    asked.set(runtime, calls.set(JSON.stringify([id, input]), early));
    return false;
  }

  // Guardrails can be skipped and run state can be edited, but every path to the tool ends here.
  const invoke: FunctionTool["invoke"] = async (runtime, input, details = {}) => {
    // The tool's own parser fills in defaults, which the policy must see.
    const prepared = prepareFunctionToolInput(tool, input);
    if (!prepared) throw unguardable(name, "its parser is gone");
    if (!prepared.result.success) {
      // With a failed parse, the SDK reports the fault in its usual way and never calls `execute`.
      setFunctionToolPreparedInput(details, prepared);
      return tool.invoke(runtime, input, details);
    }
    const body: Body = (args, _held, permit) => {
      const result = { success: true, value: args } as const;
      return invokeOrThrow(
        tool,
        runtime,
        { ...prepared, input: JSON.stringify(args), result },
        withPermit(details, permit),
      );
    };
    const { signal, toolCall } = details;
    const call = { name, args: prepared.result.value as Args, id: toolCall?.callId, runtime };
    const key = JSON.stringify([call.id, JSON.parse(input)]);
    const early = asked.get(runtime)?.get(key);
    asked.get(runtime)?.delete(key);
    const ending = outputOf(await (early?.({ body, signal }) ?? guardCall(options, call, { body, signal })));

    if (ending.kind === "output") return ending.output;
    if (!tool.outputSchema) return ending.error.message;
    // Text would not fit the output schema. This is what the SDK does with any failure of such a tool.
    if (!tool.errorFunction) throw ending.error;
    return tool.errorFunction(runtime, ending.error, details);
  };

  const decidesApproval = pauses(options) || hasDynamicFunctionToolApprovalPolicy(tool);
  return copyWith(tool, { invoke, ...(decidesApproval && { needsApproval }) });
}

function checkTool(tool: FunctionTool): void {
  if (tool?.type !== "function") throw unguardable(tool?.name, "it is not a function tool");
  if (!prepareFunctionToolInput(tool, "")) {
    throw unguardable(
      tool.name,
      "it is not made by `tool()` from the `@openai/agents` that failshut imports",
    );
  }
}

type Details = NonNullable<Parameters<FunctionTool["invoke"]>[2]>;
type Prepared = NonNullable<ReturnType<typeof prepareFunctionToolInput>>;

/** What the SDK returns, by default, in place of a tool's error. */
const DEFAULT_ERROR_OUTPUT = "An error occurred while running the tool. Please try again.";
/** The SDK reads this symbol of a call's details only on its way to a tool's own `errorFunction`. */
const READ_ON_ERROR = "functionToolTraceIncludeSensitiveData";
/** It calls this one for an output that does not fit the tool's schema. */
const CALLED_ON_INVALID_OUTPUT = "openai.agents.functionToolInvalidOutputFailureCallback";

/** Runs a tool on input that is parsed already. Rejects where the SDK would pass a failure off as output. */
export function invokeOrThrow(
  tool: FunctionTool,
  runContext: RunContext,
  prepared: Prepared,
  details: Details,
): Promise<unknown> {
  const invoke: FunctionTool["invoke"] = async (_runContext, input, timedDetails = details) => {
    let failed = false;
    const watched = watchForFailure(timedDetails, () => (failed = true));
    // Parsing a second time could change what was checked.
    setFunctionToolPreparedInput(watched, prepared);
    const output: unknown = await tool.invoke(runContext, input, watched);
    if (!failed && output !== DEFAULT_ERROR_OUTPUT) return output;
    throw new Error(failed && typeof output === "string" ? output : "The tool threw an error.");
  };
  // Or the tool's own `invoke` would keep the time, and return a text when it is up.
  const raising: FunctionTool = { ...tool, invoke, timeoutBehavior: "raise_exception" };
  return invokeFunctionTool({ tool: raising, runContext, input: prepared.input, details });
}

/** `execute` and `errorFunction` are hidden in a closure, so the details are all that can tell of a throw. */
function watchForFailure(details: Details, onFailure: () => void): Details {
  return new Proxy(details, {
    get(target, key) {
      const member: unknown = Reflect.get(target, key);
      const symbol = typeof key === "symbol" ? key.description : undefined;
      if (symbol === READ_ON_ERROR) onFailure();
      if (symbol !== CALLED_ON_INVALID_OUTPUT) return member;
      return (failure: unknown) => {
        onFailure();
        (member as ((failure: unknown) => void) | undefined)?.(failure);
      };
    },
  });
}
