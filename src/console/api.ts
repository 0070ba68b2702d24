import { SECOND } from "../protocol/duration.js";
import type { Problem } from "../protocol/problem.js";
import { setClockBy } from "./live/clock.js";

const TIMEOUT_MS = 8 * SECOND;

/** The service answered with a problem. After any other failure, it is not known what the service did. */
export class Refused extends Error {
  readonly status: number;

  constructor(status: number, detail: string) {
    super(detail);
    this.status = status;
  }
}

export function isRefused(error: unknown, status: number): boolean {
  return error instanceof Refused && error.status === status;
}

export function causeOf(error: unknown): string {
  return error instanceof Refused ? error.message : "The service does not answer.";
}

/** Paths are relative to the page, so that a proxy may serve both under a prefix. */
export interface Api {
  get<Reply>(path: string): Promise<Reply>;
  /** A string is sent as it is. */
  post<Reply>(path: string, body?: object | string): Promise<Reply>;
}

export function createApi(token: string | undefined, onUnauthenticated: () => void): Api {
  async function call<Reply>(path: string, request: RequestInit): Promise<Reply> {
    const reply = await fetch(path, {
      ...request,
      headers: {
        ...(token !== undefined && { authorization: `Bearer ${token}` }),
        "content-type": "application/json",
      },
      redirect: "error",
      signal: AbortSignal.timeout(TIMEOUT_MS),
    });
    setClockBy(reply.headers.get("date"));
    if (reply.ok) return (await reply.json()) as Reply;
    if (reply.status === 401) onUnauthenticated();
    if (!reply.headers.get("content-type")?.startsWith("application/problem+json"))
      throw new Error(`Something other than the service answered ${reply.status}.`);
    throw new Refused(reply.status, ((await reply.json()) as Problem).detail);
  }
  return {
    get: (path) => call(path, {}),
    post: (path, body = {}) =>
      call(path, { method: "POST", body: typeof body === "string" ? body : JSON.stringify(body) }),
  };
}
