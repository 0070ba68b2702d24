import { once } from "node:events";
import { connect } from "node:net";
import { setTimeout as sleep } from "node:timers/promises";
import { HEADERS } from "./contenders.js";

const TIMEOUT_MS = 1000;
const CODE = /"code":"(\w+)"/g;

export function headOf(path, length) {
  const headers = Object.entries(HEADERS).map(([name, value]) => `${name}: ${value}\r\n`);
  return `POST ${path} HTTP/1.1\r\nhost: bench\r\n${headers.join("")}content-length: ${length}\r\n\r\n`;
}

export async function socketTo({ origin }) {
  const socket = connect({ port: new URL(origin).port, host: "127.0.0.1", noDelay: true });
  await once(socket, "connect");
  return socket.setEncoding("latin1");
}

/**
 * Load that does not wait for answers, on bare sockets because an HTTP client is too slow. When every connection
 * is busy, a request is sent behind another. Delays count from when a request was due.
 */
export async function openFlood(server, connections = 3000) {
  const messages = server.requests
    .map((request) => JSON.stringify(request))
    .map((body) => Buffer.from(headOf(server.path, body.length) + body));
  const lines = [];
  const idle = [];
  let unanswered = 0;
  for (let opened = 0; opened < connections; opened++) {
    const line = { socket: await socketTo(server), waiting: [] };
    line.socket.on("data", (text) => {
      for (const [, code] of text.matchAll(CODE)) {
        const { dueAt, answers } = line.waiting.shift();
        answers.push({ code, ms: performance.now() - dueAt });
        unanswered--;
        if (line.waiting.length === 0) idle.push(line);
      }
    });
    lines.push(line);
    idle.push(line);
  }

  return {
    /** Resolves once all is sent, to a list that fills as the answers come. */
    async send({ rate, seconds }) {
      const answers = [];
      const start = performance.now();
      for (let sent = 0; sent < rate * seconds; await sleep(1)) {
        const due = Math.min(rate * seconds, ((performance.now() - start) / 1000) * rate);
        for (; sent < due; sent++) {
          const line = idle.pop() ?? lines[sent % lines.length];
          line.waiting.push({ dueAt: start + (sent * 1000) / rate, answers });
          line.socket.write(messages[sent % messages.length]);
          unanswered++;
        }
      }
      return answers;
    },
    async close() {
      for (let waits = 0; unanswered > 0; waits++) {
        if (waits === 3000) throw new Error("Some requests were never answered.");
        await sleep(10);
      }
      for (const { socket } of lines) socket.destroy();
    },
  };
}

export const isTimely = ({ ms }) => ms <= TIMEOUT_MS;
export const isDecided = ({ code }) => ["allowed", "denied_by_rule", "no_matching_rule"].includes(code);
