import { join } from "node:path";
import { onTestFinished, vi } from "vitest";
import type { Resources } from "../../../src/engine/resources.js";
import { answers, checkService } from "../../support/check-service.js";
import { ask } from "../../support/requests.js";
import { writeFiles } from "../../support/scratch.js";
import { type ServiceOptions, startService } from "../../support/service.js";

export const policyWith = (checkUrl: string) => `
failshut: 1
checks:
  remote: {kind: http, url: "${checkUrl}", timeout: 10s}
  hasty: {kind: http, url: "${checkUrl}", timeout: 50ms}
  pii: {kind: pii}
facts:
  order: {url: "${checkUrl}/order", schema: {properties: {score: {type: number}}, required: [score]}, timeout: 10s}
actions:
  look: {}
  read: {args: {type: object, additionalProperties: true}}
  pay: {}
  wire: {}
  chat: {}
  post: {args: {properties: {text: {type: string}}}}
  rush: {args: {properties: {text: {type: string}}}}
  note: {args: {properties: {text: {type: string}, to: {type: string, format: email}}}}
rules:
  - {id: all, effect: allow, actions: ["*"]}
  - {id: large, effect: deny, actions: [read], when: "has(args.n) && args.n > 5"}
  - id: costly
    effect: deny
    actions: [read]
    when: has(args.list) && !args.list.all(a, args.list.all(b, a >= b || b >= a))
  - {id: tainted, effect: deny, actions: [chat], when: '"untrusted" in session.labels'}
  - {id: flagged, effect: deny, actions: [post], when: checks.remote.found}
  - {id: flagged-fast, effect: deny, actions: [rush], when: checks.hasty.found}
  - {id: looked, effect: deny, actions: [look], when: facts.order.score > 0}
  - {id: strip, effect: redact, actions: [note], redact: [pii]}
  - {id: review, effect: require_approval, actions: [wire]}
limits:
  - {id: once, actions: [pay], max: 1, window: 1h}
`;

/** Requests that are allowed while nothing is broken. */
export const HEALTHY = {
  read: ask("read", { n: 1 }),
  look: ask("look"),
  pay: ask("pay", {}, { runKey: "k" }),
  chat: ask("chat", {}, { session: "s" }),
  post: ask("post", { text: "hello" }),
  note: ask("note", { text: "write to someone@acme.example" }, { accepts: ["replace_args"] }),
};

export const SECRET_CAUSE = "the text of an exception";

export function explode(): never {
  throw new Error(SECRET_CAUSE);
}

/** The real service, with its resources at hand for breaking. */
export async function startRig(options: ServiceOptions = {}) {
  onTestFinished(() => void vi.restoreAllMocks());
  const check = await checkService(answers({ score: 0 }));
  let resources!: Resources;
  const service = await startService({
    policy: policyWith(check.url),
    credentials: { bot: ["caller"], admin: ["admin", "reviewer"] },
    ...options,
    adapt: (opened) => (resources = options.adapt?.(opened) ?? opened),
  });
  return {
    ...resources,
    ...service,
    sink: resources.trail,
    check,
    /** A decision that has only `ms` to be made in. */
    hurried: (request: object, ms = 1000) =>
      service.decide(request, { headers: { "failshut-timeout-ms": String(ms) } }),
    action: (name: string) => service.server.catalog.policies.active!.actions.get(name)!,
    rewrite: (text: string) => writeFiles(join(service.folder, "policies"), { "policy.yaml": text }),
  };
}
export type Rig = Awaited<ReturnType<typeof startRig>>;
