import { once } from "node:events";
import { connect } from "node:net";
import { setTimeout as sleep } from "node:timers/promises";
import { HEADERS } from "./contenders.js";

const TIMEOUT_MS = 1000;
const CODE = /"code":"(\w+)"/;
const MAX_CONNECTIONS = 3000;

export function headOf(path, length) {
  const headers = Object.entries(HEADERS).map(([name, value]) => `${name}: ${value}\r\n`);
  return `POST ${path} HTTP/1.1\r\nhost: bench\r\n${headers.join("")}content-length: ${length}\r\n\r\n`;
}

export function socketTo({ origin }) {
  return connect({ port: new URL(origin).port, host: "127.0.0.1", noDelay: true }).setEncoding("latin1");
}

/**
 * Load that does not wait for answers, on bare sockets because an HTTP client is too slow. A request that finds every
 * connection busy opens another, and past `MAX_CONNECTIONS` it is lost. Delays count from when a request was due.
 */
export async function openFlood(server, connections = 1000) {
  const messages = server.requests
    .map((request) => JSON.stringify(request))
    .map((body) => Buffer.from(headOf(server.path, body.length) + body));
  const lines = [];
  const idle = [];

  function openLine() {
    const line = { socket: socketTo(server), waiting: undefined };
    const answer = (code) => {
      line.waiting?.answers.push({ code, ms: performance.now() - line.waiting.dueAt });
      line.waiting = undefined;
    };
    line.socket.on("error", () => answer("lost"));
    line.socket.on("data", (text) => {
      answer(CODE.exec(text)?.[1] ?? "lost");
      idle.push(line);
    });
    lines.push(line);
    return line;
  }
  while (lines.length < connections) await once(idle[idle.push(openLine()) - 1].socket, "connect");

  return {
    /** Resolves once all is sent, to a list that fills as the answers come. */
    async send({ rate, seconds }) {
      const answers = [];
      const start = performance.now();
      for (let sent = 0; sent < rate * seconds; await sleep(1)) {
        const due = Math.min(rate * seconds, ((performance.now() - start) / 1000) * rate);
        for (; sent < due; sent++) {
          const line = idle.pop() ?? (lines.length < MAX_CONNECTIONS ? openLine() : undefined);
          if (line === undefined) {
            answers.push({ code: "lost", ms: Infinity });
            continue;
          }
          line.waiting = { dueAt: start + (sent * 1000) / rate, answers };
          line.socket.write(messages[sent % messages.length]);
        }
      }
      return answers;
    },
    async close() {
      await sleep(TIMEOUT_MS);
      for (const { socket } of lines) socket.destroy(new Error("It was not answered in time."));
      await sleep(10);
    },
  };
}

export const isTimely = ({ ms }) => ms <= TIMEOUT_MS;
export const isDecided = ({ code }) => ["allowed", "denied_by_rule", "no_matching_rule"].includes(code);
