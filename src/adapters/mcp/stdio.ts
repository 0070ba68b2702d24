import type { Transport } from "@modelcontextprotocol/server";
import { serveStdio } from "@modelcontextprotocol/server/stdio";
import { unmarkNumbers } from "./exact-result.js";
import { Lines } from "./lines.js";
import {
  notifyListChanged,
  type Listener,
  MAX_READ_BYTES,
  type GatedServers,
  readMessage,
  type Received,
  TOO_LARGE,
} from "./listener.js";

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
    const lines = new Lines(MAX_READ_BYTES);
    process.stdin.on("data", (chunk: Buffer) => {
      for (const line of lines.add(chunk)) this.#receive(line);
    });
    // A broken pipe ends the connection as a closed one does.
    for (const event of ["end", "error", "close"]) process.stdin.on(event, this.#end);
  }

  send(message: object): Promise<void> {
    return new Promise((resolve) =>
      process.stdout.write(`${unmarkNumbers(JSON.stringify(message))}\n`, () => resolve()),
    );
  }

  async close(): Promise<void> {
    process.stdin.destroy();
    this.onclose?.();
  }

  #receive(line: Buffer | undefined): void {
    if (line?.every((byte) => byte <= 0x20)) return;
    const read: Received = line === undefined ? { kind: "refused", reply: TOO_LARGE } : readMessage(line);
    if (read.kind === "refused") void this.send(read.reply);
    else this.onmessage?.(read.message);
  }
}
