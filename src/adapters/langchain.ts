import type { CallbackManagerForToolRun } from "@langchain/core/callbacks/manager";
import { ToolMessage } from "@langchain/core/messages";
import type { StructuredToolInterface, ToolRunnableConfig } from "@langchain/core/tools";
import type { PendingApproval } from "../client/index.js";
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

type Runtime = ToolRunnableConfig & { interrupt?: (value: ApprovalInterrupt) => unknown };

export type GuardedToolCall = ToolCall<Runtime>;
export type GuardToolsOptions = ToolOptions<Runtime>;

/** The value of the interrupt with which a graph pauses for reviewers. */
export interface ApprovalInterrupt {
  type: "failshut_approval";
  tool: string;
  toolCallId: string | undefined;
  approval: PendingApproval["approval"];
}

/** A tool, with the members that LangChain does not declare in public. */
interface ToolInternals extends StructuredToolInterface {
  _call(input: unknown, manager?: CallbackManagerForToolRun, config?: Runtime): unknown;
  responseFormat?: string;
  metadata?: { headlessTool?: boolean };
}

// By name, as a program can hold both the CommonJS and the ES build of these classes.
const TOOL_CLASSES = ["StructuredTool", "Tool", "DynamicTool", "DynamicStructuredTool"];

/** Copies of LangChain tools that run only on an allow. Throws for a tool that cannot be guarded. */
export function guardTools<const Tools extends readonly StructuredToolInterface[]>(
  tools: Tools,
  options: GuardToolsOptions,
): { -readonly [Index in keyof Tools]: Tools[Index] } {
  checkOptions(options);
  return tools.map((tool) => guardTool(tool as ToolInternals, options)) as unknown as Tools;
}

function guardTool(tool: ToolInternals, options: GuardToolsOptions): ToolInternals {
  checkTool(tool);
  const { name } = tool;

  // Innermost: callbacks cannot stop a tool, and middleware sees the arguments before they are final.
  async function _call(
    input: unknown,
    manager?: CallbackManagerForToolRun,
    runtime: Runtime = {},
  ): Promise<unknown> {
    const { signal, toolCall } = runtime;
    const id = toolCall?.id;
    const takesText = typeof input !== "object";
    let graphSignal: { error: unknown } | undefined;
    const body: Body = async (args, held, permit) => {
      try {
        const returned = await tool._call(
          takesText ? args.input : args,
          manager,
          withPermit(runtime, permit),
        );
        return await finalResult(returned, held ? undefined : manager, signal);
      } catch (error) {
        if (isGraphSignal(error)) graphSignal = { error };
        throw error;
      }
    };
    const args = (takesText ? { input } : input) as Record<string, unknown>;
    const result = await guardCall(options, { name, args, id, runtime }, { body, signal });
    if (graphSignal) throw graphSignal.error;
    if (result.status === "pending_approval" && pauses(options)) {
      pause(runtime, {
        type: "failshut_approval",
        tool: name,
        toolCallId: id,
        approval: result.decision.approval,
      });
    }

    const ending = outputOf(result);
    const paired = tool.responseFormat === "content_and_artifact";
    if (ending.kind === "output") return ending.output;
    if (!id) throw ending.error;
    // To a thrown error LangChain adds "Please fix your mistakes", which invites a repeat.
    const message = new ToolMessage({
      name,
      tool_call_id: id,
      status: "error",
      content: ending.error.message,
    });
    return paired ? [message, undefined] : message;
  }

  return copyWith(tool, { _call, ...("func" in tool && { func: _call }) });
}

function checkTool(tool: ToolInternals): void {
  if (typeof tool?._call !== "function") {
    throw unguardable(
      tool?.name,
      "it is not made by `tool()` or from `StructuredTool`, so its work is out of reach",
    );
  }
  if (tool.metadata?.headlessTool) throw unguardable(tool.name, "it is headless, so a client runs it");
  for (let layer: object | null = tool; layer; layer = Object.getPrototypeOf(layer) as object | null) {
    const isLangChains = Object.hasOwn(layer, "constructor") && TOOL_CLASSES.includes(layer.constructor.name);
    if (!isLangChains && (Object.hasOwn(layer, "invoke") || Object.hasOwn(layer, "call"))) {
      throw unguardable(tool.name, "it overrides `invoke` or `call`, which run before the gate");
    }
  }
}

/** A tool that streams yields events, and returns its result. */
async function finalResult(
  returned: unknown,
  manager: CallbackManagerForToolRun | undefined,
  signal: AbortSignal | undefined,
): Promise<unknown> {
  const events = Object(returned) as AsyncGenerator<unknown, unknown>;
  if (typeof events.next !== "function") return returned;
  try {
    for (;;) {
      signal?.throwIfAborted();
      const { done, value } = await events.next();
      if (done) return value;
      await manager?.handleToolEvent(value).catch((error: unknown) => manager.handleToolError(error));
    }
  } finally {
    await events.return?.(undefined);
  }
}

/** Throws LangGraph's interrupt. Returns if there is no graph, or no checkpointer to resume from. */
function pause({ interrupt }: Runtime, value: ApprovalInterrupt): void {
  try {
    // Each earlier resume is handed back once. None of them counts while the service still says "pending".
    while (interrupt) interrupt(value);
  } catch (error) {
    if (isGraphSignal(error)) throw error;
  }
}

/** LangGraph steers a graph by throwing. */
function isGraphSignal(error: unknown): boolean {
  return (Object(error) as { is_bubble_up?: unknown }).is_bubble_up === true;
}
