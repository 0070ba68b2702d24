import { randomUUID } from "node:crypto";
import { setImmediate } from "node:timers/promises";
import { isRemote } from "../checks/index.js";
import type { Policy } from "../policy/index.js";
import { pauseEvery } from "../protocol/pause.js";
import type { Outcome } from "../protocol/reasons.js";
import { evaluate, type Facts, factsFor, outcomeOf, phaseOf, type ValidRequest } from "../rules/index.js";
import { EmergencyRecords } from "../state/index.js";
import { readSession } from "../state/sessions.js";
import type { Stop } from "./answer.js";
import type { AcceptedCall } from "./call.js";
import { contentOf, noFacts } from "./facts/gather.js";
import type { Parts } from "./parts.js";
import type { Draft } from "./trail.js";
import { checkAction } from "./validate.js";

const MAX_QUEUED = 2000;
const MAX_QUEUED_BYTES = 16 * 1024 * 1024;
const SLICE_MS = 2;
const READ_TIMEOUT_MS = 1000;

export type Comparison = "same" | "different" | "dropped";

interface Offer {
  readonly draft: Draft;
  readonly caller: AcceptedCall["caller"];
  readonly bytes: number;
  readonly policy: Policy;
}

type ShadowParts = Pick<Parts, "journal" | "clock" | "store" | "checker" | "ownPaths">;

/** Asks the shadow bundle what it would have said, after the reply. It calls no other service for that. */
export class Shadow {
  private readonly parts: ShadowParts;
  private readonly queue: Offer[] = [];
  private queuedBytes = 0;
  /** How the comparisons have gone since the start. */
  readonly tally: Record<Comparison, number> = { same: 0, different: 0, dropped: 0 };

  constructor(parts: ShadowParts) {
    this.parts = parts;
  }

  offer(call: AcceptedCall, drafts: readonly Draft[], policy: Policy): void {
    const bytes = Math.ceil(call.bytes / drafts.length);
    for (const draft of drafts) {
      // The active bundle had no say in this one.
      if (draft.gathered === undefined && draft.answer.reply.outcome !== "deny") continue;
      if (this.queue.length >= MAX_QUEUED || this.queuedBytes + bytes > MAX_QUEUED_BYTES) {
        this.tally.dropped++;
        continue;
      }
      this.queuedBytes += bytes;
      if (this.queue.push({ draft, caller: call.caller, bytes, policy }) === 1) void this.drain();
    }
  }

  private async drain(): Promise<void> {
    await setImmediate();
    const pause = pauseEvery(SLICE_MS);
    for (let next = this.queue[0]; next; next = this.queue[0]) {
      await pause();
      const comparison = await this.compare(next).catch(() => "dropped" as const);
      this.tally[comparison]++;
      this.queuedBytes -= next.bytes;
      this.queue.shift();
    }
  }

  private async compare({ draft, caller, policy }: Offer): Promise<Comparison> {
    const { id: decision, request, gathered } = draft;
    if (request.sent === undefined) return "dropped";
    const active = await ask(
      request.kind === "valid" ? request : request.stop,
      async (valid) => gathered?.facts ?? noFacts(valid, this.parts.clock()),
    );
    const shadow = await ask(checkAction(policy, caller, request.sent, this.parts.clock), (valid) =>
      this.factsFor(valid, draft),
    );
    if (shadow.outcome === active.outcome) return "same";
    this.parts.journal.note({
      event: "shadow",
      id: randomUUID(),
      decision,
      action: request.sent.action,
      version: policy.bundleVersion,
      activeVersion: draft.policy?.bundleVersion,
      active: active.outcome,
      shadow: shadow.outcome,
      rules: shadow.rules,
    });
    return "different";
  }

  /** The decision's facts, and those that only the shadow reads. Rejects if the store fails, which is no difference. */
  private async factsFor(request: ValidRequest, { request: decided, gathered }: Draft): Promise<Facts> {
    const { store, checker, clock } = this.parts;
    const deadline = performance.now() + READ_TIMEOUT_MS;
    const phase = phaseOf(request);
    let facts = gathered?.facts ?? noFacts(request, clock());

    if (phase.readsService) facts = { ...facts, servicePaths: await this.parts.ownPaths() };
    const { session } = request.sent;
    if (phase.session && session !== undefined && facts.session === "unread")
      facts = { ...facts, session: (await readSession(store, session, deadline)).facts };

    const known =
      facts.emergencies === "unread" || decided.kind !== "valid"
        ? undefined
        : { read: phaseOf(decided).emergencies, inForce: facts.emergencies };
    const unread = phase.emergencies.filter((name) => !known?.read.includes(name));
    if (unread.length > 0) {
      const active = await new EmergencyRecords(store).read(unread, deadline);
      facts = {
        ...facts,
        emergencies: [...(known?.inForce ?? []), ...unread.filter((_name, index) => active[index])],
      };
    }

    const { checks } = facts;
    const unrun = phase.layers.flatMap((layer) =>
      layer.checks.filter((check) => !isRemote(check) && !checks.has(check.id)),
    );
    if (unrun.length > 0)
      facts = {
        ...facts,
        checks: new Map([...checks, ...(await checker.run(unrun, contentOf(request), deadline))]),
      };
    return factsFor(request, facts);
  }
}

/** What the rules alone say. */
async function ask(
  request: ValidRequest | Stop,
  factsOf: (request: ValidRequest) => Promise<Facts>,
): Promise<{ outcome: Outcome; rules: readonly string[] }> {
  if (request.kind === "stop") {
    if (request.reply.outcome !== "deny") throw new Error("The request could not be checked.");
    return { outcome: "deny", rules: [] };
  }
  const verdict = evaluate(request, await factsOf(request));
  const rules = verdict.kind === "unknown" ? verdict.unknown.map(({ rule }) => rule) : verdict.rules;
  return { outcome: outcomeOf(verdict), rules };
}
