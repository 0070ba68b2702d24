import type { Journal } from "../audit/journal.js";
import type { Policies } from "../catalog/index.js";
import type { Checker } from "../checks/index.js";
import type { Issuer, Signer } from "../identity/index.js";
import type { Lookups } from "../remote/lookups.js";
import type { Ledger, Store } from "../state/index.js";
import type { AcceptedCall } from "./call.js";
import type { Releases } from "./releases.js";
import type { Draft } from "./trail.js";

/** What a decision works with. An engine holds one set. */
export interface Parts {
  readonly team: string;
  readonly catalog: { readonly policies: Policies };
  readonly checker: Pick<Checker, "run">;
  readonly lookups: Pick<Lookups, "get">;
  /** Without one, every user's token is refused. */
  readonly userIssuer: Pick<Issuer, "verify"> | undefined;
  readonly store: Store;
  readonly ledger: Ledger;
  readonly releases: Releases;
  readonly journal: Journal;
  /** Without one, a request for a permit is indeterminate. */
  readonly signer: Signer | undefined;
  /** It never throws, and keeps nothing that a caller could still change. */
  readonly recorder: { offer(team: string, call: AcceptedCall, drafts: readonly Draft[]): void } | undefined;
  /** What conditions see as `service.paths`. */
  readonly ownPaths: () => Promise<readonly string[]>;
  /** The time that conditions see as `now`. */
  readonly clock: () => number;
}
