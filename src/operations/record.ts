import type {
  AuditEvent,
  EmergencyEvent,
  IntentEvent,
  PolicyEvent,
  RunEvent,
  StoreEvent,
  VoteEvent,
} from "../audit/events.js";
import type { Journal } from "../audit/journal.js";
import { Refusal } from "../protocol/refusal.js";

const OPERATION_TIMEOUT_MS = 5000;

export function operationDeadline(): number {
  return performance.now() + OPERATION_TIMEOUT_MS;
}

type Change = VoteEvent | RunEvent | PolicyEvent | EmergencyEvent | StoreEvent;

const OPERATIONS: Readonly<Record<string, string>> = {
  started: "start",
  ended: "end",
  published: "publish",
  activated: "activate",
  rolled_back: "rollback",
  shadowed: "shadow",
  resolved: "resolve",
  held: "hold",
  resumed: "resume",
  recovered: "recover",
};

/**
 * Makes a change that could let more run. Its intent goes on the trail first, so that there is no such
 * change without a record, and its own line only once it is made. `change` must reject unless it made it.
 */
export async function recordFirst<T>(
  journal: Journal,
  change: (record: (event: Change) => Promise<void>, deadline: number) => Promise<T>,
): Promise<T> {
  const deadline = operationDeadline();
  let intended: Change | undefined;
  const result = await change(async (event) => {
    if ((await journal.write(intentOf(event), deadline)) !== "written") {
      throw new Refusal("unavailable", "The audit trail cannot be written, so nothing was changed.");
    }
    intended = event;
  }, deadline);
  if (intended) await recordAfter(journal, intended);
  return result;
}

function intentOf(change: Change): IntentEvent {
  const operation = change.event === "vote" ? change.vote : (OPERATIONS[change.change] ?? change.change);
  const intent = { event: "intent", id: change.id, operation, by: change.by } as const;
  switch (change.event) {
    case "vote":
      // With its grant, since the commit can take effect though its answer, and so the vote's own line, is lost.
      return { ...intent, approval: change.approval, grant: change.grant, uses: change.uses };
    case "run":
      return { ...intent, run: change.run };
    case "policy":
      return { ...intent, version: change.version };
    case "emergency":
      return { ...intent, name: change.name };
    case "store":
      return intent;
  }
}

/** Records a change that has been made. One that restricts must not wait on a broken trail. */
export async function recordAfter(journal: Journal, event: AuditEvent): Promise<void> {
  await journal.write(event, performance.now() + 500);
  journal.announce(event);
}
