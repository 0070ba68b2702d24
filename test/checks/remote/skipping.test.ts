import { expect, onTestFinished, test, vi } from "vitest";
import { createClient } from "../../../src/client/index.js";
import { answers, azure, checkService, throttles, type Behaviour } from "../../support/check-service.js";
import { startService } from "../../support/service.js";

/** A search that one remote check can stop, unless it is skipped. */
async function guardedSearch(kind: string, when: string, behaviour: Behaviour) {
  vi.stubEnv("TONE_KEY", "k-1");
  onTestFinished(() => void vi.unstubAllEnvs());
  const remote = await checkService(behaviour);
  const { url } = await startService({
    policy: `
failshut: 1
checks:
  tone:
    kind: ${kind}
    url: ${remote.url}
    keyEnv: TONE_KEY
    timeout: 10s
    skipWhenUnavailable: { actions: [search], until: 2099-01-01, owner: web, reason: ranking only }
actions:
  search: { consequence: none, args: { properties: { query: { type: string } } } }
rules:
  - { id: search, effect: allow, actions: [search] }
  - { id: rude, effect: deny, actions: [search], when: ${when} }
`,
  });
  const gate = createClient({ url, timeoutMs: 20_000 });
  onTestFinished(() => gate.close());
  const action = vi.fn();
  const search = async (query = "hello") =>
    (await gate.guard({ subject: { id: "bot" }, action: "search", args: { query } }, action)).decision.reason
      .code;
  return { search, action, remote };
}

test.each([
  ["an objection with no score", answers({ found: true })],
  ["a 400", answers({}, 400)],
  ["a 413", answers({}, 413)],
  ["an over-long reply", answers({ score: 1, quote: "a".repeat(70_000) })],
])("%s is never skipped, however often it comes, while an outage is", async (_name, behaviour) => {
  const { search, action, remote } = await guardedSearch("http", "checks.tone.found", behaviour);
  for (let count = 0; count < 8; count++) expect(await search()).toBe("check_unavailable");
  expect(action).not.toHaveBeenCalled();
  remote.behaviour = answers({}, 503);
  await search();
  expect(action).toHaveBeenCalledOnce();
});

test.each(["checks.tone.found", "checks.tone.score > 0.8"])(
  "`%s` denies a flagged text whose end is throttled, and the pause lets nothing through",
  async (when) => {
    const flags = azure("k-1", () => 4);
    const { search, action, remote } = await guardedSearch(
      "azure_content_safety",
      when,
      (response, request) => (request.body.text.length < 10_000 ? throttles("30") : flags)(response, request),
    );
    expect(await search("word ".repeat(3000))).toBe("denied_by_rule");
    expect(await search()).toBe("check_unavailable");
    expect(remote.requests).toHaveLength(2);
    expect(action).not.toHaveBeenCalled();
  },
);
