import { join } from "node:path";
import { expect, onTestFinished, test } from "vitest";
import { MAIN } from "../../support/command.js";
import { scratchFolder } from "../../support/scratch.js";
import { startService } from "../../support/service.js";
import { allowing, connectClient, gatewayArgs, SCRIPTED_SERVER, startProgram, textOf } from "./rig.js";

const form = (message: string) => ({
  method: "elicitation/create",
  params: {
    mode: "form",
    message,
    requestedSchema: { type: "object", properties: { to: { type: "string" } } },
  },
});
const PROMPT = { method: "sampling/createMessage", params: { messages: [], maxTokens: 5 } };
const SAMPLE = { model: "test", role: "assistant", content: { type: "text", text: "sampled" } };
const POLICY = allowing(
  ["ask", "elicitation/create", "sampling/createMessage"],
  [
    { id: "no", effect: "deny", actions: ["elicitation/create"], when: 'args.message.contains("password")' },
    { id: "email", effect: "redact", phase: "result", actions: ["elicitation/create"], redact: ["email"] },
  ],
  { checks: { email: { kind: "pii", kinds: ["email"] } } },
);

test.each([
  ["old", ["--elicitation", "--sampling"]],
  ["new", ["--elicitation"]],
])(
  "a server of the %s revision, under %j, asks a client only what is turned on and allowed",
  async (era, flags) => {
    const service = await startService({ policy: POLICY });
    const server = [process.execPath, SCRIPTED_SERVER, join(scratchFolder(), "record"), "stdio", era];
    const gateway = startProgram([
      MAIN,
      ...gatewayArgs(service.url, ...flags, "--listen", "0", "--", ...server),
    ]);
    onTestFinished(gateway.stop);

    for (const revision of ["2025-11-25", "2026-07-28"] as const) {
      const asked: string[] = [];
      const answer = ({ params }: any) => {
        asked.push(params.message ?? "a prompt");
        return params.message ? { action: "accept", content: { to: "kim@acme.example" } } : SAMPLE;
      };
      const { client, call } = await connectClient(revision, await gateway.url(), { answer });
      onTestFinished(() => client.close());
      const ask = async (question: object) =>
        textOf(await call("ask", { text: btoa(JSON.stringify(question)), revision }));
      expect(JSON.parse(await ask(form("To whom?")))).toEqual({
        action: "accept",
        content: { to: "[REDACTED:email]" },
      });
      await ask(form("Your password?"));
      const isOn = flags.includes("--sampling");
      expect((await ask(PROMPT)).includes("sampled")).toBe(isOn);
      expect(asked).toEqual(isOn ? ["To whom?", "a prompt"] : ["To whom?"]);
    }
  },
);
