import { randomUUID } from "node:crypto";
import type { DecisionEvent } from "../audit/events.js";
import type { Decision } from "../protocol/decision.js";
import { SECOND } from "../protocol/duration.js";
import { failed } from "./answer.js";
import type { Call } from "./call.js";
import type { Parts } from "./parts.js";
import { lineOf, reply, withoutRequest } from "./trail.js";

const OVERLOADED = failed("request", "full");

/** Refusals that share one id, one reply and one line. */
interface Sum {
  readonly decision: Decision;
  readonly line: DecisionEvent;
  count: number;
}

/**
 * Answers calls for which there is no room. To be of any help that must cost little, so nothing waits for the
 * trail, and after a caller's first refusal the others of that second are summed up.
 */
export class Shedding {
  private readonly parts: Pick<Parts, "catalog" | "journal">;
  private readonly sums = new Map<string | undefined, Sum>();
  private timer: NodeJS.Timeout | undefined;

  constructor(parts: Pick<Parts, "catalog" | "journal">) {
    this.parts = parts;
  }

  shed(call: Call): Decision {
    const { journal } = this.parts;
    const sum = this.sums.get(call.caller?.id);
    if (sum) {
      sum.count++;
      journal.announce(sum.line);
      return sum.decision;
    }
    const first = this.refusalOf(call);
    journal.note(first.line);
    this.sums.set(call.caller?.id, this.refusalOf({ ...call, traceId: undefined }));
    this.timer ??= setTimeout(() => this.flush(), SECOND).unref();
    return first.decision;
  }

  flush(): void {
    clearTimeout(this.timer);
    this.timer = undefined;
    for (const { line, count } of this.sums.values())
      if (count > 0) void this.parts.journal.write({ ...line, count }, performance.now() + SECOND);
    this.sums.clear();
  }

  private refusalOf(call: Call): Sum {
    const draft = withoutRequest(randomUUID(), this.parts.catalog.policies.active, OVERLOADED);
    return { decision: reply(call, draft), line: lineOf(call, draft), count: 0 };
  }
}
