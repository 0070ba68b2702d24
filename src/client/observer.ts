import { createRequire } from "node:module";
import type * as PromClient from "prom-client";
import type { Decision } from "../protocol/decision.js";
import { REASONS } from "../protocol/reasons.js";
import type { GuardStatus } from "./guard-result.js";
import type { ClientOptions } from "./options.js";
import type { DecisionRequest } from "./request.js";

/** Tells the host what happened. Nothing that the host does in turn reaches a decision. */
export interface Observer {
  decided(decision: Decision, request: DecisionRequest): void;
  guarded(status: GuardStatus): void;
  fellBack(result: "served" | "exhausted" | "failed"): void;
  droppedReport(): void;
}

type Count = (labels: Record<string, string>) => void;

/** Calls the host's callback, and ignores a throw or a rejection. */
export function notify(callback: () => unknown): void {
  new Promise((resolve) => resolve(callback())).catch(() => {});
}

export function createObserver({ onDecision, metrics }: ClientOptions): Observer {
  function counter(name: string, help: string, labelNames: string[]): Count | undefined {
    if (metrics === undefined) return undefined;
    const metric = registerCounter(metrics, { name: `failshut_client_${name}_total`, help, labelNames });
    return (labels) => notify(() => metric.inc(labels));
  }
  const decisions = counter("decisions", "Decisions that the client received or made.", [
    "outcome",
    "reason",
  ]);
  const guards = counter("guards", "Guarded calls, by how they ended.", ["status"]);
  const fallbacks = counter("fallbacks", "Outages in which a fallback was due.", ["result"]);
  const droppedReports = counter("dropped_reports", "Run reports that never reached the service.", []);
  return {
    decided(decision, request) {
      const { outcome, reason } = decision;
      decisions?.({ outcome, reason: Object.hasOwn(REASONS[outcome], reason.code) ? reason.code : "other" });
      if (onDecision) notify(() => onDecision(withoutPermit(decision), request));
    },
    guarded: (status) => guards?.({ status }),
    fellBack: (result) => fallbacks?.({ result }),
    droppedReport: () => droppedReports?.({}),
  };
}

/** A copy to log. Its allow may yet be taken back, and whoever held the permit could still act. */
function withoutPermit(decision: Decision): Decision {
  const copy = structuredClone(decision);
  if (copy.outcome === "allow") delete copy.permit;
  return copy;
}

function registerCounter(
  registry: NonNullable<ClientOptions["metrics"]>,
  definition: PromClient.CounterConfiguration<string>,
): PromClient.Counter {
  const shared = registry.getSingleMetric(definition.name);
  if (shared) return shared as PromClient.Counter;
  // Loaded only for a host that asks for metrics.
  const { Counter } = createRequire(import.meta.url)("prom-client") as typeof PromClient;
  const counter = new Counter({ ...definition, registers: [] });
  registry.registerMetric(counter);
  return counter;
}
