import {
  type AdminClient,
  AdminError,
  type AdminOptions,
  createAdminClient,
  type PageOptions,
} from "../../client/admin.js";
import type { RunPage } from "../../protocol/run.js";
import type { ServerFlags } from "../options.js";
import { printJson } from "../output.js";

/** Runs one operation against the service, and prints its answer as JSON or through `print`. */
export async function operate<T>(
  { url, token, json }: ServerFlags,
  operation: (admin: AdminClient) => Promise<T>,
  print: (answer: T) => void,
): Promise<void> {
  (json ? printJson : print)(await withAdmin({ url, token }, operation));
}

export async function withAdmin<T>(
  { token, ...options }: AdminOptions,
  operation: (admin: AdminClient) => Promise<T>,
): Promise<T> {
  const admin = createAdminClient({ ...options, token: token || undefined });
  try {
    return await operation(admin);
  } catch (error) {
    if (!(error instanceof AdminError && error.status === 401 && !token)) throw error;
    throw new Error("This needs a token. Give it with --token or FAILSHUT_TOKEN.", { cause: error });
  } finally {
    admin.close();
  }
}

/** A service of the first release refuses `expect` and `force`. It checks neither, so the change is sent again without them. */
export async function withConditions<Conditions, T>(
  conditions: Conditions,
  change: (conditions?: Conditions) => Promise<T>,
): Promise<T> {
  try {
    return await change(conditions);
  } catch (error) {
    const isUnknown =
      error instanceof AdminError && /^The field `(expect|force)` is not known/.test(error.message);
    if (!isUnknown) throw error;
    console.error(
      "The service is of an earlier release, which does not check that nothing has changed meanwhile.",
    );
    return change();
  }
}

/** Follows `next` until there are `limit` items. It says so on standard error if it stops short of the end. */
export async function collect<T>(
  limit: number,
  page: (options: PageOptions) => Promise<[items: T[], rest: PageEnd]>,
): Promise<T[]> {
  const all: T[] = [];
  let end: PageEnd = {};
  do {
    const [items, rest] = await page({ limit: Math.min(500, limit - all.length), after: end.next });
    all.push(...items);
    end = rest;
  } while (end.next !== undefined && all.length < limit);
  const outOf = end.total === undefined ? "" : ` of ${end.partial ? "at least " : ""}${end.total}`;
  if (end.next !== undefined)
    console.error(`Only the first ${limit}${outOf} are shown. Raise --limit for more.`);
  return all;
}

/** A service of the first release gives no `total`. */
type PageEnd = Partial<Omit<RunPage, "runs">>;
