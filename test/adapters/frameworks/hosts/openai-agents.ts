import { Agent, Runner, RunState, tool } from "@openai/agents";
import { assistantMessage, functionCall, ScriptedModel } from "@openai/agents/testing";
import { guardTools, permitOf } from "../../../../src/adapters/openai-agents.js";
import type { Call, Host, ToolSpec, Turn } from "./host.js";

export const openaiTool = ({ name, schema, body }: ToolSpec, settings = {}) =>
  tool({
    name,
    description: name,
    parameters: schema,
    execute: async (args, _context, details) => body(args, details?.signal, permitOf(details)),
    ...settings,
  });

export const scriptedModel = (calls: Call[]) =>
  new ScriptedModel([
    calls.map(({ id, name, args }) => functionCall(name, args, { callId: id })),
    [assistantMessage("Done.")],
  ]);

/** Tracing would send each run to OpenAI. */
export const runner = new Runner({ tracingDisabled: true });

export function toldBy(model: ScriptedModel): Record<string, string> {
  const replies = ((model.calls[1]?.request.input ?? []) as any[]).filter(({ output }) => output);
  return Object.fromEntries(replies.map(({ callId, output }) => [callId, output.text]));
}

export const openaiAgents =
  (streamed: boolean): Host =>
  (specs, options, calls, signal) => {
    const model = scriptedModel(calls);
    const tools = guardTools(
      specs.map((spec) => openaiTool(spec)),
      options,
    );
    const agent = new Agent({ name: "agent", model, tools });

    async function turn(input: string | RunState<any, any>): Promise<Turn> {
      const events = [];
      const result: any = await runner.run(agent, input, { signal, stream: streamed as true });
      if (streamed) {
        for await (const event of result) events.push(event);
        await result.completed;
      }
      return {
        told: toldBy(model),
        paused: result.interruptions.map(({ rawItem }: any) => rawItem.callId),
        shown: JSON.stringify([events, result.history, result.state]),
        async resume() {
          const state = await RunState.fromString(agent, result.state.toString());
          for (const interruption of state.getInterruptions()) state.approve(interruption);
          return turn(state);
        },
      };
    }
    return turn("Go.");
  };
