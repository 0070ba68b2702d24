import type { Readable } from "node:stream";
import type { Transport } from "@modelcontextprotocol/server";
import { serveStdio } from "@modelcontextprotocol/server/stdio";
import {
  notifyListChanged,
  type Listener,
  MAX_READ_BYTES,
  type GatedServers,
  readMessage,
  type Received,
  TOO_LARGE,
} from "./listener.js";

const NEWLINE = 0x0a;

/** Serves one client on standard input and output, in whichever revision it opens with. */
export function listenOnStdio({ createServer, changes }: GatedServers): Listener {
  const transport = new StrictStdio();
  let current: ReturnType<GatedServers["createServer"]> | undefined;
  const handle = serveStdio(() => (current = createServer()), { transport });
  changes.subscribe((change) => current && notifyListChanged(current, change));
  return { ended: transport.ended, close: () => handle.close() };
}

/** The SDK's own transport takes the last of two equal keys, and is silent on what it cannot read. */
class StrictStdio implements Transport {
  onmessage?: Transport["onmessage"];
  onclose?: Transport["onclose"];
  #end = (): void => {};
  readonly ended = new Promise<void>((resolve) => (this.#end = resolve));

  async start(): Promise<void> {
    process.stdout.on("error", () => void this.close());
    // A broken pipe ends the connection as a closed one does.
    this.#read().then(this.#end, this.#end);
  }

  send(message: object): Promise<void> {
    return new Promise((resolve) => process.stdout.write(`${JSON.stringify(message)}\n`, () => resolve()));
  }

  async close(): Promise<void> {
    process.stdin.destroy();
    this.onclose?.();
  }

  async #read(): Promise<void> {
    for await (const line of linesOf(process.stdin)) {
      if (line?.every((byte) => byte <= 0x20)) continue;
      const read: Received = line === undefined ? { kind: "refused", reply: TOO_LARGE } : readMessage(line);
      if (read.kind === "refused") await this.send(read.reply);
      else this.onmessage?.(read.message);
    }
  }
}

/** Each whole line as bytes, or undefined for one that is too long to keep. */
async function* linesOf(input: Readable): AsyncGenerator<Buffer | undefined> {
  let parts: Buffer[] = [];
  let size = 0;
  const keep = (part: Buffer): void => {
    size += part.length;
    if (size <= MAX_READ_BYTES) parts.push(part);
  };
  for await (const chunk of input as AsyncIterable<Buffer>) {
    let start = 0;
    for (let end; (end = chunk.indexOf(NEWLINE, start)) >= 0; start = end + 1) {
      keep(chunk.subarray(start, end));
      yield size <= MAX_READ_BYTES ? Buffer.concat(parts) : undefined;
      [parts, size] = [[], 0];
    }
    keep(chunk.subarray(start));
  }
}
