/** How a hook reaches the service and names what it asks about. Durations are in milliseconds. */
export interface HookOptions {
  url: string;
  token?: string;
  tokenFile?: string;
  /** A folder of policies to decide by on this machine, in place of the service. It goes with `state`. */
  policies?: string;
  /** The folder for the local trail and process. */
  state?: string;
  subject?: string;
  session?: string;
  prefix?: string;
  timeout: number;
  wait: number;
}

/** How long the local process may take to start, or to load a changed policy. */
const START_MS = 15_000;

/** The longest that a hook lives: it reads its input, asks, waits for reviewers, asks again and answers. */
export function lifetimeMs({ timeout, wait, policies }: HookOptions): number {
  return 4 * timeout + wait + (policies === undefined ? 0 : START_MS);
}
