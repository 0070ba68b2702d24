import type { AcceptedCall } from "../../decide/index.js";
import type { Engine } from "../../engine/engine.js";
import type { AuthzenBatch, AuthzenDecision } from "../../protocol/authzen.js";
import { isJsonObject, type Json } from "../../protocol/json.js";
import type { Outcome } from "../../protocol/reasons.js";
import { Refusal } from "../../protocol/refusal.js";
import type { DecisionRequest } from "../../protocol/request.js";
import { answerOf, requestOf } from "./translate.js";

const MAX_INHERITED_MIB = 16;
const PARTS = ["subject", "action", "resource", "context", "userToken"] as const;

const ENDS_BATCH = {
  execute_all: () => false,
  deny_on_first_deny: (outcome: Outcome) => outcome !== "allow",
  permit_on_first_permit: (outcome: Outcome) => outcome === "allow",
};

/** The answers to a batch's items, up to the one that ends it. Later items never reach the engine. */
export async function evaluateAll(
  engine: Engine,
  call: AcceptedCall,
  batch: AuthzenBatch,
): Promise<AuthzenDecision[]> {
  const items = itemsOf(batch).map(requestOrRefusal);
  // A bad item takes its turn as a body that the engine must refuse, so it is on the trail and can end the batch.
  const bodies = items.map((item) => (item instanceof Refusal ? null : item));
  const isLast = ENDS_BATCH[batch.options?.evaluations_semantic ?? "execute_all"];
  const decisions = await engine.decideBatch(call, bodies, isLast);
  return decisions.map((decision, index) => {
    const item = items[index];
    if (!(item instanceof Refusal) || decision.outcome !== "indeterminate") return answerOf(decision);
    return answerOf({ ...decision, reason: { ...decision.reason, message: item.message } });
  });
}

/** Each item with the parts that it lacks. A part that it has replaces the default whole. */
function itemsOf(batch: AuthzenBatch): Json[] {
  const items = (batch.evaluations ?? []).map((item) => (isJsonObject(item) ? { ...item } : item));
  let inheritedBytes = 0;
  for (const part of PARTS) {
    const shared = batch[part];
    if (shared === undefined) continue;
    const heirs = items.filter(isJsonObject).filter((item) => item[part] === undefined);
    for (const heir of heirs) heir[part] = shared;
    inheritedBytes += heirs.length * Buffer.byteLength(JSON.stringify(shared));
  }
  // A default is checked, hashed and perhaps stored once for each item, so the body's limit does not bound the work.
  if (inheritedBytes > MAX_INHERITED_MIB * 2 ** 20) {
    throw new Refusal(
      "too_large",
      `The defaults, counted once for each item that takes them, are larger than ${MAX_INHERITED_MIB} MiB.`,
    );
  }
  return items;
}

function requestOrRefusal(item: Json): DecisionRequest | Refusal {
  try {
    return requestOf(item);
  } catch (error) {
    if (error instanceof Refusal) return error;
    throw error;
  }
}
