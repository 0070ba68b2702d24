import { homedir } from "node:os";
import { basename, sep } from "node:path";
import { prefixOf } from "../../adapters/mcp/actions.js";
import type { Target } from "../../adapters/mcp/transports.js";
import type { ServerEntry } from "../../adapters/mcp/upstream.js";
import { readSettingsFile } from "../../protocol/follow-file.js";
import { isJsonObject, type Json, type JsonObject } from "../../protocol/json.js";
import { quoted } from "../../protocol/printable.js";
import { parseStrictJson } from "../../protocol/strict-json.js";

type Variables = Readonly<Record<string, string | undefined>>;

/** Each client has its own names for these. */
const URL_KEYS = ["url", "serverUrl", "httpUrl"];
const HTTP_TYPE = /^(?:streamable[-_]?)?http$/i;
const COMMON_KEYS = ["type", "transport", "transportType", "disabled", "enabled", "description"];
const KEYS = { command: ["command", "args", "env", "cwd"], url: [...URL_KEYS, "headers"] };

/** The servers in a client's configuration. One that cannot be used is named and left out, and the rest go on. */
export async function readConfig(
  path: string,
  variables: Variables,
  warn: (message: string) => void,
  onUnusable?: (name: string) => void,
): Promise<ServerEntry[]> {
  const servers: ServerEntry[] = [];
  for (const [key, entry] of Object.entries(entriesIn(path, await readSettingsFile("configuration", path)))) {
    const isDisabled = isJsonObject(entry) && (entry.disabled === true || entry.enabled === false);
    try {
      if (!isJsonObject(entry)) throw new Error("its entry is not an object");
      if (isDisabled) throw new Error("it is disabled");
      const name = nameFor(key, servers);
      const target = targetOf(entry, (text) => expanded(text, variables));
      if (isGatewayFor(path, target))
        throw new Error("it is this gateway, which would start itself without end");
      const ignored = Object.keys(entry).filter(
        (each) => ![...COMMON_KEYS, ...KEYS[target.kind]].includes(each),
      );
      if (ignored.length > 0)
        warn(`The server ${quoted(key)} has settings that are ignored: ${ignored.map(quoted).join(", ")}.`);
      servers.push({ name, target });
    } catch (error) {
      warn(`The server ${quoted(key)} is left out: ${(error as Error).message}.`);
      if (!isDisabled) onUnusable?.(nameOf(key));
    }
  }
  if (servers.length === 0) throw new Error(`The configuration ${path} has no server that can be used.`);
  return servers;
}

function entriesIn(path: string, text: string): JsonObject {
  let root: Json;
  try {
    root = parseStrictJson(Buffer.from(withoutComments(text)));
  } catch (cause) {
    const problem = (cause as Error).message.replace(
      /at position (\d+)/,
      (_at, offset: string) => `on line ${text.slice(0, Number(offset)).split("\n").length}`,
    );
    throw new Error(`The configuration ${path} cannot be read. ${problem}`, { cause });
  }
  const entries = isJsonObject(root) ? (root.mcpServers ?? root.servers) : undefined;
  if (isJsonObject(entries)) return entries;
  throw new Error(
    `The configuration ${path} has no servers. It should look like {"mcpServers": {"NAME": {...}}}.`,
  );
}

/** Editors allow comments and a last comma. Spaces take their place, so that an error's position holds. */
function withoutComments(text: string): string {
  const blank = (token: string): string => (token.startsWith('"') ? token : token.replace(/[^\n]/g, " "));
  return text
    .replace(/"(?:[^"\\\n]|\\.)*"?|\/\/.*|\/\*[^]*?(?:\*\/|$)/g, blank)
    .replace(/"(?:[^"\\\n]|\\.)*"?|,(?=\s*[\]}])/g, blank);
}

/** Models take only these characters in a tool's name. */
function nameOf(key: string): string {
  return key.replace(/[^\w-]/g, "_");
}

function nameFor(key: string, earlier: readonly ServerEntry[]): string {
  const name = nameOf(key);
  const own = prefixOf(name);
  const rival = earlier.find(
    (other) => own.startsWith(prefixOf(other.name)) || prefixOf(other.name).startsWith(own),
  );
  if (rival)
    throw new Error(`its tools could be taken for those of ${quoted(rival.name ?? "")}, so rename it`);
  return name;
}

function targetOf(entry: JsonObject, expand: (text: string) => string): Target {
  const text = (key: string, value: Json | undefined): string => {
    if (typeof value === "object" || value === undefined) throw new Error(`${quoted(key)} must hold text`);
    return expand(String(value));
  };
  const texts = (key: string): Record<string, string> => {
    const map = entry[key] ?? {};
    if (!isJsonObject(map)) throw new Error(`${quoted(key)} must be an object`);
    return Object.fromEntries(
      Object.entries(map).map(([name, value]) => [name, text(`${key}.${name}`, value)]),
    );
  };
  const urlKey = URL_KEYS.find((key) => entry[key]);
  const type = text(
    "type",
    entry.type ?? entry.transport ?? entry.transportType ?? (entry.command ? "stdio" : "http"),
  );

  if (type === "stdio") {
    const args = entry.args ?? [];
    if (!Array.isArray(args)) throw new Error("`args` must be a list");
    return {
      kind: "command",
      command: text("command", entry.command),
      args: args.map((word) => text("args", word)),
      env: texts("env"),
      cwd: entry.cwd ? text("cwd", entry.cwd) : undefined,
    };
  }
  if (!HTTP_TYPE.test(type))
    throw new Error(`the transport ${quoted(type)} is not supported, only stdio and Streamable HTTP`);
  if (urlKey === undefined) throw new Error("it has neither `command` nor `url`");
  const [url, headers] = [URL.parse(text(urlKey, entry[urlKey])), texts("headers")];
  // The errors that `fetch` throws for these would quote the secret.
  if (!url || !/^https?:$/.test(url.protocol) || url.username || url.password)
    throw new Error(`${quoted(urlKey)} must start with http:// or https://, and hold no credentials`);
  const broken = Object.entries(headers).find(
    ([name, value]) => !/^[\w.-]+$/.test(name) || /[^\t -~]/.test(value),
  );
  if (broken) throw new Error(`the header ${quoted(broken[0])} has a character that HTTP does not allow`);
  return { kind: "url", url: url.href, headers };
}

/** `${NAME}`, `${env:NAME}` and `${NAME:-default}`. What only an editor can fill in is an error. */
function expanded(text: string, variables: Variables): string {
  return text.replace(/\$\{([^{}]*)\}/g, (whole, inner: string) => {
    if (inner === "userHome") return homedir();
    if (inner === "/" || inner === "pathSeparator") return sep;
    const [, name, otherwise] = /^(?:env:)?(\w+)(?::-(.*))?$/s.exec(inner) ?? [];
    if (name === undefined)
      throw new Error(`${quoted(whole)} is not supported, so use a variable of the environment`);
    const value = otherwise === undefined ? variables[name] : variables[name] || otherwise;
    if (value === undefined) throw new Error(`the variable ${quoted(name)} is not set`);
    return value;
  });
}

function isGatewayFor(path: string, target: Target): boolean {
  if (target.kind === "url") return false;
  const line = [target.command, ...target.args].join(" ");
  return /\bmcp\b.*\s--config\b/.test(line) && line.includes(basename(path));
}
