// The ways to a server. Each lets `markNumbers` see a message before anything has parsed it.
import type { ChildProcess } from "node:child_process";
import { once } from "node:events";
import { existsSync } from "node:fs";
import {
  type FetchLike,
  isJSONRPCRequest,
  type JSONRPCMessage,
  StreamableHTTPClientTransport,
  type Transport,
} from "@modelcontextprotocol/client";
// On Windows, `npx` is a batch file, which Node's own `spawn` does not start.
import spawn from "cross-spawn";
import { within } from "../../protocol/deadline.js";
import { quoted } from "../../protocol/printable.js";
import { readUpTo } from "../../protocol/read-up-to.js";
import { markNumbers } from "./exact-result.js";
import { Lines } from "./lines.js";

/** An MCP server: a command to start, or the URL of one that runs. */
export type Target = CommandTarget | UrlTarget;

interface CommandTarget {
  readonly kind: "command";
  readonly command: string;
  readonly args: readonly string[];
  readonly env?: Readonly<Record<string, string>>;
  readonly cwd?: string | undefined;
}

interface UrlTarget {
  readonly kind: "url";
  readonly url: string;
  readonly headers: Readonly<Record<string, string>>;
}

/** A longer message ends the connection. */
const MAX_REPLY_BYTES = 64 * 1024 * 1024;
const EXIT_WAIT_MS = 2000;

export function transportTo(target: Target): Transport {
  return target.kind === "url" ? new HttpTransport(target) : new CommandTransport(target);
}

class CommandTransport implements Transport {
  onmessage?: Transport["onmessage"];
  onclose?: Transport["onclose"];
  readonly #target: CommandTarget;
  #child: ChildProcess | undefined;
  #exited: Promise<unknown> = Promise.resolve();

  constructor(target: CommandTarget) {
    this.#target = target;
  }

  async start(): Promise<void> {
    const { command, args, env, cwd } = this.#target;
    // With the gateway's token, a server could ask for decisions and report runs in its name.
    const inherited = Object.entries(process.env).filter(([variable]) => !/^FAILSHUT_/i.test(variable));
    const child = (this.#child = spawn(command, args, {
      env: { ...Object.fromEntries(inherited), ...env },
      cwd,
      stdio: ["pipe", "pipe", "inherit"],
      windowsHide: true,
    }));
    this.#exited = new Promise((resolve) => child.on("exit", resolve).on("error", resolve));
    child.on("close", () => this.onclose?.());
    // A broken pipe shows as the end of the process.
    child.stdin.on("error", () => {});
    const lines = new Lines(MAX_REPLY_BYTES);
    child.stdout.on("data", (chunk: Buffer) => {
      for (const line of lines.add(chunk)) this.#receive(line);
    });
    await once(child, "spawn").catch((cause: NodeJS.ErrnoException) => {
      if (cause.code !== "ENOENT") throw cause;
      // Node blames the program for a missing folder too.
      if (cwd && !existsSync(cwd)) throw new Error(`its \`cwd\`, ${quoted(cwd)}, is not a folder`, { cause });
      const help = command.includes(" ") ? ". Give its arguments apart from it" : "";
      throw new Error(`there is no such program${help} (ENOENT)`, { cause });
    });
  }

  async send(message: JSONRPCMessage): Promise<void> {
    this.#child?.stdin?.write(`${JSON.stringify(message)}\n`);
  }

  async close(): Promise<void> {
    this.#child?.stdin?.end();
    for (const signal of ["SIGTERM", "SIGKILL"] as const) {
      if ((await within(this.#exited, performance.now() + EXIT_WAIT_MS)) !== "late") break;
      this.#child?.kill(signal);
    }
    // A process that the server left behind may hold its pipes open.
    this.#child?.stdout?.destroy();
  }

  #receive(line: Buffer | undefined): void {
    if (line === undefined) return void this.close();
    try {
      this.onmessage?.(JSON.parse(markNumbers(line.toString())) as JSONRPCMessage);
    } catch {
      // Many a server logs to its standard output.
    }
  }
}

class HttpTransport extends StreamableHTTPClientTransport {
  constructor({ url, headers }: UrlTarget) {
    super(new URL(url), { requestInit: { headers }, fetch: fetchExactly });
  }

  /** The SDK leaves a request waiting until its timeout when the stream that was to answer it ends. */
  override send(...[message, options]: Parameters<StreamableHTTPClientTransport["send"]>): Promise<void> {
    if (!isJSONRPCRequest(message)) return super.send(message, options);
    // After a real answer, the SDK ignores this one.
    const error = { code: -32000, message: "The MCP server's connection closed." };
    const giveUp = (): void => this.onmessage?.({ jsonrpc: "2.0", id: message.id, error });
    return super.send(message, { ...options, onRequestStreamEnd: options?.onRequestStreamEnd ?? giveUp });
  }
}

let patientFetch: Promise<FetchLike> | undefined;

/** Node's own `fetch` gives up on a server that is silent for 300 s, whatever the call's timeout. */
async function loadPatientFetch(): Promise<FetchLike> {
  const { Agent, fetch } = await import("undici");
  const dispatcher = new Agent({ headersTimeout: 0, bodyTimeout: 0 });
  return (url, init) => fetch(url, { ...(init as object), dispatcher });
}

async function fetchExactly(url: string | URL, init?: RequestInit): Promise<Response> {
  const response = await (await (patientFetch ??= loadPatientFetch()))(url, init);
  const { status, body } = response;
  if (status !== 200 || body === null) return response;
  const head = { status, headers: [...response.headers] };
  if (/^\s*text\/event-stream/i.test(response.headers.get("content-type") ?? ""))
    return new Response(body.pipeThrough(markEvents()), head);
  const bytes = await readUpTo(body, MAX_REPLY_BYTES);
  if (bytes.length > MAX_REPLY_BYTES) throw new Error("The reply is too long.");
  return new Response(markNumbers(bytes.toString()), head);
}

function markEvents(): TransformStream<Uint8Array, Uint8Array> {
  const lines = new Lines(MAX_REPLY_BYTES);
  // An event's JSON may span several lines, so it is marked when the event ends.
  let data = "";
  return new TransformStream({
    transform(chunk, output) {
      for (const line of lines.add(chunk)) {
        if (line === undefined || data.length > MAX_REPLY_BYTES) throw new Error("The reply is too long.");
        const text = line.toString().replace(/\r$/, "");
        if (text.startsWith("data:")) {
          data += `${text.slice(5)}\n`;
        } else if (text === "" && data !== "") {
          const marked = markNumbers(data.slice(0, -1));
          output.enqueue(Buffer.from(`data:${marked.replaceAll("\n", "\ndata:")}\n\n`));
          data = "";
        } else output.enqueue(Buffer.from(`${text}\n`));
      }
    },
  });
}
