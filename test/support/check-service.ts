import { once } from "node:events";
import { createServer, type IncomingHttpHeaders, type ServerResponse } from "node:http";
import type { AddressInfo } from "node:net";
import { text as textOf } from "node:stream/consumers";
import { onTestFinished } from "vitest";

export interface Received {
  method: string;
  url: string;
  headers: IncomingHttpHeaders;
  body: { text: string; categories?: string[] };
}

/** Answers a request, or does nothing to leave it hanging. */
export type Behaviour = (response: ServerResponse, request: Received) => unknown;

/** A stand-in for a remote check or a lookup on loopback, until the test ends. Assign `behaviour` to change it. */
export async function checkService(behaviour: Behaviour) {
  const server = createServer((request, response) => {
    textOf(request).then(
      (body) => {
        const received = {
          method: request.method,
          url: request.url,
          headers: request.headers,
          body: body === "" ? undefined : JSON.parse(body),
        } as Received;
        service.requests.push(received);
        service.behaviour(response, received);
      },
      () => response.destroy(),
    );
  });
  await once(server.listen(0, "127.0.0.1"), "listening");
  const service = {
    url: `http://127.0.0.1:${(server.address() as AddressInfo).port}`,
    requests: [] as Received[],
    behaviour,
    stop: () => new Promise<void>((resolve) => server.close(() => resolve()).closeAllConnections()),
  };
  onTestFinished(service.stop);
  return service;
}

/** Sends a string or bytes as they are, and anything else as JSON. */
export function answers(body: unknown, status = 200): Behaviour {
  const bytes = typeof body === "string" || body instanceof Uint8Array ? body : JSON.stringify(body);
  return (response) => response.writeHead(status, { "content-type": "application/json" }).end(bytes);
}

/** Answers 429, with this `Retry-After`. */
export function throttles(retryAfter: string): Behaviour {
  return (response) => response.writeHead(429, { "retry-after": retryAfter }).end();
}

export const silence: Behaviour = () => {};

/** Azure AI Content Safety's `text:analyze`, as its REST reference describes it. */
export function azure(key: string, severityOf: (text: string, category: string) => number): Behaviour {
  return (response, request) => {
    const refuse = (status: number, code: string) => answers({ error: { code } }, status)(response, request);
    const { text, categories = ["Hate", "SelfHarm", "Sexual", "Violence"] } = request.body;
    if (!request.url.endsWith("/contentsafety/text:analyze?api-version=2024-09-01"))
      return refuse(404, "404");
    if (request.headers["ocp-apim-subscription-key"] !== key) return refuse(401, "401");
    if (text === "" || Array.from(text).length > 10_000) return refuse(400, "InvalidRequestBody");
    const categoriesAnalysis = categories.map((category) => ({
      category,
      severity: severityOf(text, category),
    }));
    return answers({ blocklistsMatch: [], categoriesAnalysis })(response, request);
  };
}
