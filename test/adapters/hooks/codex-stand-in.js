// Answers as `codex app-server` 0.177.3 does, for a config.toml whose hook states come last.
import { createHash } from "node:crypto";
import { existsSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { createInterface } from "node:readline";

const sourcePath = join(process.env.HOME, ".codex/hooks.json");
const configPath = join(process.env.HOME, ".codex/config.toml");
const config = () => (existsSync(configPath) ? readFileSync(configPath, "utf8") : "");
const tables = () => config().split(/(?=\n\[hooks\.state\.)/);
const send = (message) => console.log(JSON.stringify(message));

function listed(hook, key) {
  const state = tables().find((table) => table.includes(`"${key}"`)) ?? "";
  const currentHash = `sha256:${createHash("sha256").update(JSON.stringify(hook)).digest("hex")}`;
  const otherwise = state.includes("trusted_hash") ? "modified" : "untrusted";
  const trustStatus = state.includes(currentHash) ? "trusted" : otherwise;
  const enabled = !state.includes("enabled = false");
  return {
    key,
    eventName: "preToolUse",
    command: hook.command,
    sourcePath,
    enabled,
    currentHash,
    trustStatus,
  };
}

const methods = {
  initialize: () => ({ result: {} }),
  "hooks/list"() {
    const groups = config().includes("hooks = false")
      ? []
      : JSON.parse(readFileSync(sourcePath, "utf8")).hooks.PreToolUse;
    const hooks = groups.flatMap((group, g) =>
      group.hooks.map((hook, h) => listed(hook, `${sourcePath}:pre_tool_use:${g}:${h}`)),
    );
    return { result: { data: [{ hooks, warnings: [], errors: [] }] } };
  },
  "config/batchWrite"({ edits }) {
    if (process.env.STAND_IN === "refuses") return { error: { code: -32600, message: "read-only" } };
    for (const { keyPath, value } of process.env.STAND_IN === "forgets" ? [] : edits) {
      const others = tables().filter((table) => !table.includes(`[${keyPath}]`));
      const own = value ? `\n[${keyPath}]\ntrusted_hash = "${value.trusted_hash}"\n` : "";
      writeFileSync(configPath, others.join("") + own);
    }
    return { result: { status: "ok" } };
  },
};

if (process.argv[2] !== "app-server" || process.env.STAND_IN === "crashes") process.exit(1);
for await (const line of createInterface(process.stdin)) {
  const { id, method, params } = JSON.parse(line);
  if (id === undefined) send({ method: "configWarning", params: {} });
  else send({ id, ...methods[method](params) });
}
