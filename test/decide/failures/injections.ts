import { writeFileSync } from "node:fs";
import type { RequestListener } from "node:http";
import { setTimeout as sleep } from "node:timers/promises";
import { onTestFinished, vi } from "vitest";
import { Shadow } from "../../../src/decide/shadow.js";
import { ApprovalWebhook } from "../../../src/server/webhook.js";
import { emergencyKey } from "../../../src/state/emergencies.js";
import { StoreError, VersionRecords } from "../../../src/state/index.js";
import { MemoryStore } from "../../../src/state/store/memory-store.js";
import { answers, type Behaviour, checkService, silence } from "../../support/check-service.js";
import { startIssuer } from "../../support/oidc.js";
import { keyFile } from "../../support/permits.js";
import { ask } from "../../support/requests.js";
import { explode, HEALTHY, policyWith, type Rig, startRig } from "./rig.js";

/** Brings about one failure, and gives the decision that was made under it. */
type Injection = () => Promise<[rig: Rig, decision: any]>;

function inject(act: (rig: Rig) => Promise<unknown>, options?: Parameters<typeof startRig>[0]): Injection {
  return async () => {
    const rig = await startRig(options);
    return [rig, await act(rig)];
  };
}

const never = () => new Promise<never>(() => {});
const away = () => Promise.reject(new StoreError("The store is away."));

function blockFor(ms: number) {
  Atomics.wait(new Int32Array(new SharedArrayBuffer(4)), 0, 0, ms);
}

function damageRecords({ store }: Rig) {
  const read = store.read.bind(store);
  vi.spyOn(store, "read").mockImplementation(async (keys, deadline) => ({
    ...(await read(keys, deadline)),
    records: keys.map((key) => ({ key, body: '{"format":2}', revision: "1", writtenAt: 0, lists: [] })),
  }));
}

const checkAnswering = (behaviour: Behaviour, request = HEALTHY.post) =>
  inject((rig) => ((rig.check.behaviour = behaviour), rig.decide(request)));

const lookupAnswering = (behaviour: Behaviour) =>
  inject((rig) => ((rig.check.behaviour = behaviour), rig.hurried(HEALTHY.look)));

function userOf(claims: object, prepare: (rig: Rig) => void = () => {}, keys?: RequestListener): Injection {
  return async () => {
    const issuer = await startIssuer();
    onTestFinished(() => issuer.close());
    issuer.misbehave(keys);
    const rig = await startRig({ userIssuer: issuer.url, userAudience: "failshut" });
    prepare(rig);
    return [
      rig,
      await rig.decide({ ...HEALTHY.read, userToken: await issuer.sign({ sub: "ann", ...claims }) }),
    ];
  };
}

/** The second search is the one over the redacted text. */
const secondSearchGiving = (cause: "deadline" | "throws") =>
  inject((rig) => {
    const run = rig.checker.run.bind(rig.checker);
    vi.spyOn(rig.checker, "run")
      .mockImplementationOnce(run)
      .mockResolvedValueOnce(new Map([["pii", { status: "unavailable", cause }]]));
    return rig.decide(HEALTHY.note);
  });

/** An approval that is asked for, noticed, granted and used while the webhook misbehaves. */
const webhookThat = (behaviour: Behaviour | undefined, prepare = () => {}): Injection => {
  return async () => {
    const receiver = await checkService(behaviour ?? silence);
    if (!behaviour) await receiver.stop();
    const rig = await startRig({ approvalWebhook: receiver.url, approvalWebhookSecret: "c2VjcmV0" });
    onTestFinished(receiver.stop);
    prepare();
    await rig.vote("approve", (await rig.decide(ask("wire"))).approval.id);
    return [rig, await rig.decide(ask("wire"))];
  };
};

const withKey = (spoil: (rig: Rig, file: string) => unknown, ms = 20_000): Injection => {
  return async () => {
    const permitKey = keyFile();
    const rig = await startRig({ permitKey, credentials: { bot: ["caller"], admin: ["monitor"] } });
    await spoil(rig, permitKey);
    return [rig, await rig.hurried({ ...HEALTHY.pay, audience: "bank" }, ms)];
  };
};

function shadowWith(rig: Rig, shadow: object) {
  const { active } = rig.server.catalog.policies;
  rig.server.catalog.policies = { active, shadow: { ...active!, ...shadow } };
}

export const INJECTIONS: Record<string, Record<string, Injection>> = {
  request: {
    throws: inject((rig) => {
      vi.spyOn(String.prototype, "isWellFormed").mockImplementation(function (this: string) {
        return this !== "poison" || explode();
      });
      // Strings are looked at only when the body has an escaped surrogate.
      return rig.decide('{"action": "poison", "session": "\\ud83d\\ude00"}');
    }),
    late: inject((rig) => rig.hurried(HEALTHY.read, 0)),
    malformed: inject((rig) => rig.decide('{"action": "read", "action": "pay"}')),
    full: inject(
      async (rig) => {
        rig.check.behaviour = silence;
        const occupying = rig.decide(HEALTHY.post);
        await vi.waitUntil(() => rig.check.requests.length > 0, 10_000);
        const decision = await rig.decide(HEALTHY.read);
        await rig.check.stop();
        await occupying;
        return decision;
      },
      { maxInFlight: 1 },
    ),
  },
  credentials: {
    throws: inject((rig) => {
      vi.spyOn(rig.directory, "authenticate").mockImplementation(explode);
      return rig.decide(HEALTHY.read);
    }),
    async late() {
      const issuer = await startIssuer();
      onTestFinished(() => issuer.close());
      issuer.misbehave(() => {});
      const rig = await startRig({ oidcIssuer: issuer.url, oidcAudience: "failshut" });
      const authorization = `Bearer ${await issuer.sign({ sub: "agent", roles: ["caller"] })}`;
      return [rig, await rig.decide(HEALTHY.read, { headers: { authorization } })];
    },
    malformed: inject((rig) => rig.decide(HEALTHY.read, { as: "stranger" })),
    unavailable: inject((rig) => rig.decide(HEALTHY.read, { as: "admin" })),
  },
  policy: {
    throws: inject((rig) => {
      vi.spyOn(rig.server.catalog.policies.active!.actions, "get").mockImplementation(explode);
      return rig.decide(HEALTHY.read);
    }),
    late: inject(async (rig) => {
      const loaded = sleep(1500);
      const prepare = vi.spyOn(rig.checker, "prepare").mockReturnValue(loaded);
      rig.rewrite(policyWith(rig.check.url).replace("args.n > 5", "args.n > 6"));
      await vi.waitUntil(() => prepare.mock.calls.length > 0, 10_000);
      return rig.decide(HEALTHY.read);
    }),
    malformed: inject(async (rig) => {
      rig.rewrite("failshut: 1\nrules: [");
      await vi.waitUntil(() => rig.server.catalog.stale, 10_000);
      return rig.decide(HEALTHY.read);
    }),
    unavailable: inject((rig) => rig.decide(HEALTHY.read), { policies: "store" }),
  },
  arguments: {
    throws: inject((rig) => {
      vi.spyOn(rig.action("read").args, "check").mockImplementation(explode);
      return rig.decide(HEALTHY.read);
    }),
    late: inject((rig) => {
      const { args } = rig.action("read");
      const check = args.check.bind(args);
      vi.spyOn(args, "check").mockImplementation((given) => (blockFor(1000), check(given)));
      return rig.hurried(HEALTHY.read);
    }),
  },
  user: {
    throws: userOf({}, (rig) => void vi.spyOn(rig.userIssuer!, "verify").mockImplementation(explode)),
    late: userOf({}, undefined, () => {}),
    malformed: userOf({ aud: "another" }),
    unavailable: userOf({}, undefined, (_request, response) => response.writeHead(503).end()),
  },
  checks: {
    throws: inject((rig) => {
      vi.spyOn(rig.checker, "run").mockImplementation(explode);
      return rig.decide(HEALTHY.post);
    }),
    late: checkAnswering(silence, ask("rush", { text: "hello" })),
    malformed: checkAnswering(answers({ verdict: "fine" })),
    unavailable: checkAnswering(answers({ score: 0 }, 503)),
    full: checkAnswering(answers({ score: 0 }), ask("post", { text: "word ".repeat(300_000) })),
  },
  facts: {
    throws: inject(
      (rig) => (vi.spyOn(rig.store, "read").mockImplementation(explode), rig.decide(HEALTHY.chat)),
    ),
    late: inject((rig) => {
      vi.spyOn(rig.store, "read").mockImplementation((_keys, by) =>
        sleep(by - performance.now() + 2).then(away),
      );
      return rig.hurried(HEALTHY.chat);
    }),
    malformed: inject((rig) => (damageRecords(rig), rig.decide(HEALTHY.chat))),
    unavailable: inject(
      (rig) => (vi.spyOn(rig.store, "read").mockImplementation(away), rig.decide(HEALTHY.chat)),
    ),
  },
  lookups: {
    throws: inject(
      (rig) => (vi.spyOn(rig.lookups, "get").mockImplementation(explode), rig.decide(HEALTHY.look)),
    ),
    late: lookupAnswering(silence),
    malformed: lookupAnswering(answers({ score: "none" })),
    unavailable: lookupAnswering(answers({ score: 0 }, 503)),
    // The stand-in shares this process, so it can make it busy.
    full: lookupAnswering((response, request) => (answers({ score: 0 })(response, request), blockFor(1200))),
  },
  rules: {
    throws: inject((rig) => {
      vi.spyOn(rig.action("read").request.layers[0]!.deny[0]!.when!, "test").mockImplementation(explode);
      return rig.decide(HEALTHY.read);
    }),
    late: inject((rig) => rig.decide(ask("read", { list: Array.from({ length: 3000 }, (_, n) => n) }))),
    malformed: inject((rig) => rig.decide(ask("read", { n: "9" }))),
    unavailable: inject((rig) => rig.decide(ask("chat"))),
  },
  redaction: {
    throws: inject((rig) => {
      const nowhere = { status: "done", found: true, score: 1, kinds: ["email"] } as const;
      vi.spyOn(rig.checker, "run").mockResolvedValue(new Map([["pii", nowhere]]));
      return rig.decide(HEALTHY.note);
    }),
    late: secondSearchGiving("deadline"),
    malformed: inject((rig) => rig.decide({ ...HEALTHY.note, args: { to: "someone@acme.example" } })),
    unavailable: secondSearchGiving("throws"),
  },
  permit: {
    throws: withKey((rig) => void vi.spyOn(rig.signer!, "sign").mockImplementationOnce(explode)),
    late: withKey((rig) => void vi.spyOn(rig.signer!, "sign").mockImplementationOnce(never), 1000),
    malformed: withKey(async (rig, file) => {
      writeFileSync(file, "half a key");
      const stale = 'failshut_source_stale{source="permit_key"} 1';
      await vi.waitUntil(
        async () => (await rig.get("/metrics", { as: "admin" })).text.includes(stale),
        10_000,
      );
    }),
    unavailable: inject((rig) => rig.decide({ ...HEALTHY.pay, audience: "bank" })),
  },
  commit: {
    throws: inject(
      (rig) => (vi.spyOn(rig.store, "commit").mockImplementationOnce(explode), rig.decide(HEALTHY.pay)),
    ),
    late: inject((rig) => {
      const commit = rig.store.commit.bind(rig.store);
      vi.spyOn(rig.store, "commit").mockImplementationOnce(async (operations, by) => {
        await sleep(by - performance.now() + 5);
        return commit(operations, by);
      });
      return rig.hurried(HEALTHY.pay);
    }),
    malformed: inject((rig) => (damageRecords(rig), rig.decide(ask("wire")))),
    unavailable: inject(
      (rig) => (vi.spyOn(rig.store, "commit").mockImplementationOnce(away), rig.decide(HEALTHY.pay)),
    ),
    full: inject((rig) => rig.decide(HEALTHY.pay), {
      adapt: (resources) => ({ ...resources, store: new MemoryStore({ maxBytes: 1 }) }),
    }),
  },
  trail: {
    throws: inject(
      (rig) => (vi.spyOn(rig.sink, "write").mockImplementationOnce(explode), rig.decide(HEALTHY.pay)),
    ),
    late: inject(
      (rig) => (vi.spyOn(rig.sink, "write").mockImplementationOnce(never), rig.hurried(HEALTHY.pay)),
    ),
    unavailable: inject(
      (rig) => (vi.spyOn(rig.sink, "write").mockImplementationOnce(away), rig.decide(HEALTHY.pay)),
    ),
  },
  observers: {
    throws: webhookThat(
      answers({}),
      () => void vi.spyOn(ApprovalWebhook.prototype, "observe").mockImplementation(explode),
    ),
    late: webhookThat(silence),
    malformed: webhookThat((response) => response.socket?.end("not HTTP")),
    unavailable: webhookThat(undefined),
  },
  shadow: {
    throws: inject(async (rig) => {
      const get = vi.fn(explode);
      shadowWith(rig, { actions: { get } });
      const decision = await rig.decide(HEALTHY.read);
      await vi.waitUntil(() => get.mock.calls.length > 0, 10_000);
      return decision;
    }),
    late: inject(async (rig) => {
      vi.spyOn(Shadow.prototype as any, "drain").mockReturnValue(never());
      shadowWith(rig, {});
      const requests = Array.from({ length: 1000 }, () => HEALTHY.read);
      for (let batch = 0; batch < 3; batch++) await rig.post("/decide/batch", { requests }, { as: "bot" });
      return rig.decide(HEALTHY.read);
    }),
    malformed: inject(
      async (rig) => {
        // Past the publishing route, which would refuse the broken one.
        const versions = new VersionRecords(rig.store);
        const deadline = performance.now() + 10_000;
        const good = "failshut: 1\nactions: {wire: {}}\nrules: [{id: all, effect: allow, actions: [wire]}]";
        for (const [version, text] of Object.entries({ good, broken: "rules: [" })) {
          const described = { version, publishedBy: "admin", actions: 1, rules: 1 };
          await versions.publish(described, [{ path: "policy.yaml", text }], deadline);
        }
        await versions.changeRelease(deadline, async () => ({
          changed: { active: "good", shadow: "broken", history: [] },
        }));
        await vi.waitUntil(() => rig.server.catalog.stale, 10_000);
        return rig.decide(ask("wire"));
      },
      { policies: "store" },
    ),
    unavailable: inject(async (rig) => {
      const { actions } = rig.server.catalog.policies.active!;
      const read = actions.get("read")!;
      shadowWith(rig, {
        actions: new Map([["read", { ...read, request: { ...read.request, emergencies: ["new"] } }]]),
      });
      const reading = vi.spyOn(rig.store, "read").mockRejectedValue(new StoreError("Redis is unavailable."));
      const decision = await rig.decide(HEALTHY.read);
      await vi.waitUntil(() => reading.mock.calls.some(([keys]) => keys[0] === emergencyKey("new")), 10_000);
      return decision;
    }),
  },
};
