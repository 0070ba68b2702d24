import { generateText, type ModelMessage, simulateReadableStream, stepCountIs, streamText, tool } from "ai";
import { MockLanguageModelV3 } from "ai/test";
import { guardTools, permitOf } from "../../../../src/adapters/ai.js";
import type { Call, Host, ToolSpec, Turn } from "./host.js";

export function aiTool({ schema, body, progress }: ToolSpec) {
  if (!progress) {
    return tool({
      inputSchema: schema,
      execute: async (args, runtime) => body(args, runtime.abortSignal, permitOf(runtime)),
    });
  }
  return tool({
    inputSchema: schema,
    async *execute(args, { abortSignal }) {
      yield* progress;
      yield await body(args, abortSignal);
    },
  });
}

export function scriptedModel(calls: Call[]) {
  const usage: any = { inputTokens: {}, outputTokens: {} };
  function reply(prompt: { role: string }[]): any {
    if (prompt.length > 1) return { content: [], finishReason: { unified: "stop" }, usage, warnings: [] };
    const content = calls.map(({ id, name, args }) => ({
      type: "tool-call",
      toolCallId: id,
      toolName: name,
      input: JSON.stringify(args),
    }));
    return { content, finishReason: { unified: "tool-calls" }, usage, warnings: [] };
  }
  return new MockLanguageModelV3({
    doGenerate: async ({ prompt }) => reply(prompt),
    async doStream({ prompt }) {
      const { content, finishReason } = reply(prompt);
      return {
        stream: simulateReadableStream({ chunks: [...content, { type: "finish", finishReason, usage }] }),
      };
    },
  });
}

export const partsOf = (messages: { content: unknown }[], type: string): any[] =>
  messages.flatMap(({ content }) => content as any).filter((part) => part.type === type);

export const ai =
  (streamed: boolean): Host =>
  (specs, options, calls, abortSignal) => {
    const model = scriptedModel(calls);
    const tools = guardTools(Object.fromEntries(specs.map((spec) => [spec.name, aiTool(spec)])), options);

    async function turn(messages: ModelMessage[]): Promise<Turn> {
      const settings = { model, tools, messages, abortSignal, stopWhen: stepCountIs(2) };
      const events = [];
      const result = streamed ? streamText(settings) : await generateText(settings);
      if ("fullStream" in result) for await (const event of result.fullStream) events.push(event);
      const added = (await result.response).messages;
      const prompt = [...model.doGenerateCalls, ...model.doStreamCalls].at(-1)?.prompt ?? [];
      const requests = partsOf(added, "tool-approval-request");
      const content = requests.map(({ approvalId }) => ({
        type: "tool-approval-response" as const,
        approvalId,
        approved: true,
      }));
      return {
        told: Object.fromEntries(
          partsOf(prompt, "tool-result").map(({ toolCallId, output: { value } }) => [
            toolCallId,
            typeof value === "string" ? value : JSON.stringify(value),
          ]),
        ),
        paused: requests.map(({ toolCallId }) => toolCallId),
        shown: JSON.stringify([events, added, prompt], (_key, value) =>
          value instanceof Error ? [value.message, value.cause] : value,
        ),
        resume: () => turn([...messages, ...added, { role: "tool", content }]),
      };
    }
    return turn([{ role: "user", content: "Go." }]);
  };
