import { AIMessage, ToolMessage } from "@langchain/core/messages";
import { fakeModel } from "@langchain/core/testing";
import { Command, MemorySaver } from "@langchain/langgraph";
import { createAgent, tool } from "langchain";
import { guardTools, permitOf } from "../../../../src/adapters/langchain.js";
import type { Call, Host, ToolSpec, Turn } from "./host.js";

export function langchainTool({ name, schema, body, progress }: ToolSpec) {
  if (!progress)
    return tool(async (args, runtime) => body(args, runtime.signal, permitOf(runtime)), { name, schema });
  return tool(
    async function* (args, { signal }) {
      yield* progress;
      return body(args, signal);
    },
    { name, schema },
  );
}

export const scriptedModel = (calls: Call[]) =>
  fakeModel().respondWithTools(calls).respond(new AIMessage("Done."));

export const langchain =
  (streamed: boolean): Host =>
  (tools, options, calls, signal) => {
    const model = scriptedModel(calls);
    const checkpointer = new MemorySaver();
    const agent = createAgent({ model, tools: guardTools(tools.map(langchainTool), options), checkpointer });
    const config = { configurable: { thread_id: "thread" }, signal };

    async function turn(input: any): Promise<Turn> {
      const events = [];
      if (streamed) {
        const streamMode = ["updates", "messages", "tools"] as const;
        for await (const event of await agent.stream(input, { ...config, streamMode: [...streamMode] }))
          events.push(event);
      } else events.push(await agent.invoke(input, config));
      const state = await agent.graph.getState(config);
      const interrupts = state.tasks.flatMap((task: any) => (task.result ? [] : task.interrupts));
      const replies = (model.calls[1]?.messages ?? []).filter((message) => ToolMessage.isInstance(message));
      const answers = Object.fromEntries(interrupts.map(({ id }: any) => [id, true]));
      return {
        told: Object.fromEntries(replies.map((reply) => [reply.tool_call_id, reply.text])),
        paused: interrupts.map(({ value }: any) => value.toolCallId),
        shown: JSON.stringify([events, state.values, replies]),
        resume: () => turn(new Command({ resume: answers })),
      };
    }
    return turn({ messages: "Go." });
  };
