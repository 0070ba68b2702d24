import { existsSync } from "node:fs";
import { isAbsolute, join } from "node:path";
import type { Json, JsonObject } from "../../protocol/json.js";

/** Where a call is made, as the host tells it. Nothing here has been checked yet. */
export interface CallOrigin {
  session: Json | undefined;
  cwd: Json | undefined;
  /** The project's folders, where `cwd` is not the project. */
  roots: Json | undefined;
}

/** What differs between the coding agents. All of them block on exit status 2 with text on standard error. */
export interface Host {
  /** The event that comes before every tool call. */
  event: string;
  locate(event: JsonObject): CallOrigin;
  /** Output for "no objection". It is never the host's own `allow`, which can skip the user's prompt. */
  noObjection: string;
  /** Output that changes the arguments and grants nothing. Without it, `replace_args` is not accepted. */
  replaceArgs?(args: JsonObject): JsonObject;
  /** Output that has the host ask its user, if the host is sure to do that for this event. */
  ask?(event: JsonObject, reason: string): JsonObject | undefined;
  /** Whether the host would look for the call's file elsewhere than its path says. */
  guessesPath?(tool: string, args: JsonObject, cwd: string): boolean;
  settingsFile: string;
  /** The variable that moves the settings, and their path from there. */
  movedBy?: readonly [variable: string, path: string];
  settings(command: string, timeoutSeconds: number): JsonObject;
  /** What else must hold before the host runs the hook. */
  caution: string;
}

export const HOSTS = {
  "claude-code": {
    event: "PreToolUse",
    // Its `cwd` follows the shell's `cd`, while the variable stays at the project.
    locate: ({ session_id, cwd }) => ({
      session: session_id,
      cwd,
      roots: process.env.CLAUDE_PROJECT_DIR ? [process.env.CLAUDE_PROJECT_DIR] : undefined,
    }),
    noObjection: "",
    replaceArgs: (args) => ({ hookSpecificOutput: { hookEventName: "PreToolUse", updatedInput: args } }),
    // In its other modes, some releases take `ask` for a yes.
    ask: ({ permission_mode: mode }, permissionDecisionReason) =>
      mode === "default" || mode === "acceptEdits" || mode === "plan"
        ? {
            hookSpecificOutput: {
              hookEventName: "PreToolUse",
              permissionDecision: "ask",
              permissionDecisionReason,
            },
          }
        : undefined,
    settingsFile: "~/.claude/settings.json",
    movedBy: ["CLAUDE_CONFIG_DIR", "settings.json"],
    settings: (command, seconds) => ({ hooks: { PreToolUse: forEveryTool(command, seconds) } }),
    caution: "`disableAllHooks` and `--bare` turn it off.",
  },
  // Codex takes new arguments only along with its own `allow`.
  codex: {
    event: "PreToolUse",
    // The model chooses a command's `cwd`, while the hook is started in the project.
    locate: ({ session_id, cwd }) => ({ session: session_id, cwd, roots: [process.cwd()] }),
    noObjection: "",
    settingsFile: "~/.codex/hooks.json",
    movedBy: ["CODEX_HOME", "hooks.json"],
    settings: (command, seconds) => ({ hooks: { PreToolUse: forEveryTool(command, seconds) } }),
    caution: "Codex skips a new or changed hook until you trust it with /hooks.",
  },
  gemini: {
    event: "BeforeTool",
    locate: ({ session_id, cwd }) => ({ session: session_id, cwd, roots: undefined }),
    noObjection: "",
    replaceArgs: (args) => ({ hookSpecificOutput: { hookEventName: "BeforeTool", tool_input: args } }),
    guessesPath: (tool, { file_path: path }, cwd) =>
      tool === "replace" && typeof path === "string" && !isAbsolute(path) && !existsSync(join(cwd, path)),
    settingsFile: "~/.gemini/settings.json",
    movedBy: ["GEMINI_CLI_HOME", ".gemini/settings.json"],
    settings: (command, seconds) => ({ hooks: { BeforeTool: forEveryTool(command, seconds * 1000) } }),
    caution: "Gemini CLI runs no hooks in a folder that it does not trust.",
  },
  cursor: {
    event: "preToolUse",
    // Only some of its events have a `cwd`, and it may be empty.
    locate: ({ conversation_id, cwd, workspace_roots }) => ({
      session: conversation_id,
      cwd: cwd || (Array.isArray(workspace_roots) ? workspace_roots[0] : undefined),
      roots: workspace_roots,
    }),
    // Under `failClosed`, no output counts as a failure.
    noObjection: "{}",
    settingsFile: "~/.cursor/hooks.json",
    settings: (command, timeout) => ({
      version: 1,
      hooks: { preToolUse: [{ command, timeout, failClosed: true }] },
    }),
    caution: "Cursor may ignore the whole file if one entry is malformed or the file is a link.",
  },
} satisfies Record<string, Host>;

export type HostName = keyof typeof HOSTS;

const LAST_WORD =
  "The failshut hook blocked this call. If it gave no reason, the user should run `failshut doctor`.";

function forEveryTool(command: string, timeout: number): Json {
  // These hosts run the tool if the command is missing or killed. Unlike `|| { ...; }`, this form suits fish too.
  const guarded = `${command} && exit 0; echo '${LAST_WORD}' >&2; exit 2`;
  return [{ matcher: "*", hooks: [{ type: "command", command: guarded, timeout }] }];
}
