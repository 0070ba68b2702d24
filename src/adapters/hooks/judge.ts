import type { Client } from "../../client/client.js";
import type { GuardResult } from "../../client/guard-result.js";
import type { DecisionRequest } from "../../client/request.js";
import type { JsonObject } from "../../protocol/json.js";
import { type Host, type HostName, HOSTS } from "./hosts.js";
import type { HookOptions } from "./options.js";

/** What the agent is about to do. Whatever the host left out stays unknown to the policy. */
export interface ToolCall {
  tool: string;
  args: JsonObject;
  session?: string;
  cwd: string | undefined;
  roots: string[] | undefined;
  home: string;
  guarded?: string[];
  guessesPath?: boolean;
}

export type HookRequest = DecisionRequest<JsonObject>;

export type Answer =
  | { kind: "pass" }
  | { kind: "replace"; args: JsonObject }
  | { kind: "pending"; approval: string; reason: string; message: string }
  | { kind: "denied" | "undecided"; message: string };

/** It has no `runKey`, because a hook never learns how the tool ended. */
export function requestFor(
  name: HostName,
  call: ToolCall,
  {
    subject = name,
    session = call.session,
    prefix = "",
  }: Pick<HookOptions, "subject" | "session" | "prefix"> = {},
): HookRequest {
  const { tool, args, cwd, roots, home, guarded, guessesPath } = call;
  const host: Host = HOSTS[name];
  return {
    subject: { type: "agent", id: subject },
    action: prefix + tool,
    // Unlike the context, the resource is part of an approval: `rm -r build` is approved for one folder.
    resource: cwd === undefined ? undefined : { type: "folder", id: cwd },
    args,
    context: {
      host: name,
      cwd,
      roots,
      home,
      guarded: guarded?.length ? guarded : undefined,
      guessesPath: guessesPath || undefined,
    },
    session,
    accepts: host.replaceArgs === undefined ? [] : ["replace_args"],
  };
}

/** A call whose tool is not declared, as the action that a policy may declare for all such tools. */
export function asUnknownTool(request: HookRequest): HookRequest {
  const resource = { type: "tool", id: request.action, properties: { folder: request.resource?.id } };
  return { ...request, action: "UnknownTool", resource };
}

/** Asks about a call, and a second time if its tool is not declared. */
export async function judge(
  gate: Pick<Client, "guard">,
  request: HookRequest,
  waitForApprovalMs = 0,
): Promise<Answer> {
  // The host runs the tool, so all that is guarded here is handing it the checked arguments.
  const ask = (sent: HookRequest): Promise<GuardResult<JsonObject>> =>
    gate.guard(sent, (args) => args, { waitForApprovalMs });
  let result = await ask(request);
  if (result.decision.reason.code === "unknown_action") {
    const again = await ask(asUnknownTool(request));
    if (again.decision.reason.code !== "no_matching_rule") result = again;
  }
  const { message } = result;
  switch (result.status) {
    case "completed":
      return result.decision.obligations.length === 0
        ? { kind: "pass" }
        : { kind: "replace", args: result.value };
    case "pending_approval":
      return {
        kind: "pending",
        approval: result.decision.approval.id,
        reason: result.decision.reason.message,
        message,
      };
    case "denied":
      return { kind: "denied", message };
    default:
      return { kind: "undecided", message };
  }
}
