import { constants, openSync, readFileSync } from "node:fs";
import type { Readable } from "node:stream";
import { createClient } from "../../client/http.js";
import type { DecisionRequest } from "../../client/request.js";
import type { JsonObject } from "../../protocol/json.js";
import { type Host, type HostName, HOSTS } from "./hosts.js";
import type { HookOptions } from "./options.js";
import { readToolCall, type ToolCall } from "./tool-call.js";

export type Verdict = { kind: "pass"; output: string } | { kind: "block"; message: string };

/** Asks the service about the tool call on `input`. Throws if there is nothing sound to ask. */
export async function judge(name: HostName, options: HookOptions, input: Readable): Promise<Verdict> {
  const host: Host = HOSTS[name];
  const { url, tokenFile, timeout, wait } = options;
  const token = tokenFile === undefined ? options.token || undefined : readToken(tokenFile);
  const gate = createClient({ url, token, timeoutMs: timeout });
  const request = requestFor(name, await readToolCall(host, input, timeout), options);

  // The host runs the tool, so all that is guarded here is handing it the checked arguments.
  const result = await gate.guard(request, (args) => args, { waitForApprovalMs: wait });
  if (result.status === "pending_approval") {
    const advice = `Once approval ${result.decision.approval.id} is granted, make exactly the same call again.`;
    return { kind: "block", message: `${result.message} ${advice}` };
  }
  if (result.status !== "completed") return { kind: "block", message: result.message };
  if (result.decision.obligations.length === 0) return { kind: "pass", output: host.noObjection };
  if (host.replaceArgs === undefined) throw new Error("This host cannot replace arguments.");
  return { kind: "pass", output: JSON.stringify(host.replaceArgs(result.value)) };
}

// Opening a named pipe in the usual way would stop every timer until something writes to it.
function readToken(file: string): string {
  return readFileSync(openSync(file, constants.O_RDONLY | constants.O_NONBLOCK), "utf8");
}

// It has no `runKey`, because a hook never learns how the tool ended.
function requestFor(name: HostName, call: ToolCall, options: HookOptions): DecisionRequest<JsonObject> {
  const { subject = name, session = call.session, prefix = "" } = options;
  const { tool, args, cwd, roots } = call;
  return {
    subject: { type: "agent", id: subject },
    action: prefix + tool,
    // Unlike the context, the resource is part of an approval: `rm -r build` is approved for one folder.
    resource: cwd === undefined ? undefined : { type: "folder", id: cwd },
    args,
    context: { host: name, cwd, roots },
    session,
    accepts: "replaceArgs" in HOSTS[name] ? ["replace_args"] : [],
  };
}
