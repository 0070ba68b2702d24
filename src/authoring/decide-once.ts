import { Journal } from "../audit/journal.js";
import { Checker } from "../checks/index.js";
import { localCall, phaseIn } from "../decide/index.js";
import { Engine } from "../engine/engine.js";
import { actingAs, LOCAL_CALLER } from "../identity/index.js";
import { THROWAWAY_SIGNER } from "../identity/permit-keys.js";
import type { Policy } from "../policy/index.js";
import type { Decision } from "../protocol/decision.js";
import type { ExplainRequest, Explanation } from "../protocol/explanation.js";
import { MemoryStore } from "../state/store/memory-store.js";

/** What a service that had just started on this policy would answer. Its remote checks are really asked. */
export async function decideOnce(
  policy: Policy,
  { caller: named, ...request }: ExplainRequest,
  { explain }: { explain?: boolean },
): Promise<Decision | Explanation> {
  const store = new MemoryStore();
  const checker = new Checker(process.env);
  try {
    await checker.prepare(policy.checks);
    const engine = new Engine({
      catalog: { policies: { active: policy, shadow: undefined } },
      store,
      checker,
      signer: THROWAWAY_SIGNER,
      journal: new Journal(undefined),
      roster: { recall: () => undefined },
      clock: Date.now,
    });
    const call = localCall(named ? actingAs(named) : LOCAL_CALLER, request);
    return await engine[explain ? "explain" : "decide"](call, request, phaseIn(request));
  } finally {
    await Promise.all([store.close(), checker.close()]);
  }
}
