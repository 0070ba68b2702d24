import { Journal } from "../audit/journal.js";
import { Checker } from "../checks/index.js";
import { localCall, phaseIn } from "../decide/index.js";
import { Engine } from "../engine/engine.js";
import { actingAs, LOCAL_CALLER, openUserIssuer, type UserSettings } from "../identity/index.js";
import { THROWAWAY_SIGNER } from "../identity/permit-keys.js";
import type { Policy } from "../policy/index.js";
import type { Decision } from "../protocol/decision.js";
import type { ExplainRequest, Explanation } from "../protocol/explanation.js";
import { printable } from "../protocol/printable.js";
import { Lookups } from "../remote/lookups.js";
import { MemoryStore } from "../state/store/memory-store.js";

/** What a service that had just started on this policy would answer. Its remote checks and lookups are really asked. */
export async function decideOnce(
  policy: Policy,
  { caller: named, user, ...request }: ExplainRequest,
  { explain, ...users }: { explain?: boolean } & UserSettings,
): Promise<Decision | Explanation> {
  const userIssuer = await openUserIssuer(users, (cause) => console.error(printable(cause)));
  const lookups = new Lookups(process.env);
  const store = new MemoryStore();
  const checker = new Checker(process.env);
  try {
    await checker.prepare(policy.checks);
    const engine = new Engine({
      catalog: { policies: { active: policy, shadow: undefined } },
      store,
      checker,
      signer: THROWAWAY_SIGNER,
      lookups,
      userIssuer,
      journal: new Journal(undefined),
      roster: { recall: () => undefined },
      clock: Date.now,
    });
    const call = localCall(named ? actingAs(named) : LOCAL_CALLER, request, user);
    return await engine[explain ? "explain" : "decide"](call, request, phaseIn(request));
  } finally {
    userIssuer?.close();
    await Promise.all([store.close(), checker.close(), lookups.close()]);
  }
}
