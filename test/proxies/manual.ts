import { readFileSync } from "node:fs";
import { type OutgoingHttpHeaders, request } from "node:http";
import { text } from "node:stream/consumers";

const blocks = [...readFileSync("docs/proxies.md", "utf8").matchAll(/```\w+\n([^]*?)```/g)];

/** The manual's block of code that starts with this text. */
export const blockOf = (start: string) => blocks.find(([, block]) => block!.startsWith(start))![1]!;

interface Sending {
  method?: string;
  headers?: OutgoingHttpHeaders;
  body?: string;
}

/** `fetch` would tidy the target, and join headers. */
export function send(url: string, path: string, { method = "GET", headers, body }: Sending = {}) {
  return new Promise<{ status: number; text: string }>((resolve, reject) => {
    request(url, { path, method, headers, agent: false }, (reply) => {
      text(reply).then((all) => resolve({ status: reply.statusCode!, text: all }), reject);
    })
      .on("error", reject)
      .end(body);
  });
}
