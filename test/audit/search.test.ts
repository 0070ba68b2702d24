import { appendFileSync, readdirSync } from "node:fs";
import { join } from "node:path";
import { expect, onTestFinished, test, vi } from "vitest";
import { openTrail } from "../../src/audit/index.js";
import { type Filter, searchTrail } from "../../src/audit/search.js";
import { failshut } from "../support/command.js";
import { scratchFolder } from "../support/scratch.js";

const day = (number: number) => Date.UTC(2026, 0, number);

const EVENTS = [
  { id: "a", subject: "ann", action: "email.send", outcome: "allow", rules: ["mail"], charged: ["daily"] },
  { id: "b", subject: "bob", action: "refund", outcome: "deny", rules: ["ceiling"], team: "shop" },
  {
    id: "c",
    subject: 'a"n\u202en',
    action: "refund",
    outcome: "allow",
    noted: [{ rule: "ceiling", outcome: "deny" }],
  },
  { id: "d", subject: "ceiling", action: "email.read", outcome: "allow", undeclared: true },
  { id: "e", subject: "ann", action: "refund", event: "vote", vote: "approve" },
];

/** A day apart, written in turn by two replicas. */
async function twoChains() {
  vi.useFakeTimers({ toFake: ["Date"], now: day(1) });
  onTestFinished(() => void vi.useRealTimers());
  const target = scratchFolder();
  const trails = [await openTrail({ target }), await openTrail({ target })];
  for (const [at, event] of EVENTS.entries()) {
    vi.setSystemTime(day(at + 1));
    await trails[at % 2]!.write({ event: "decision", ...event } as any);
  }
  await Promise.all(trails.map((trail) => trail.close()));
  return target;
}

test.each<[Filter, string]>([
  [{}, "abcde"],
  [{ since: day(2), until: day(4) }, "bc"],
  [{ team: "shop" }, "b"],
  [{ team: "default", action: "refund" }, "ce"],
  [{ subject: "ann" }, "ae"],
  [{ subject: 'a"n\u202e*' }, "c"],
  [{ action: "email.*" }, "ad"],
  [{ action: "email" }, ""],
  [{ outcome: "deny" }, "b"],
  [{ rule: "ceiling" }, "bc"],
  [{ rule: "daily" }, "a"],
  [{ undeclared: true }, "d"],
])("%j finds %j", async (filter, ids) => {
  const { events } = await searchTrail(await twoChains(), filter, 100);
  expect(events.map(({ id }) => id as string).join("")).toBe(ids);
});

test("the command lists the latest, and says what it left out or could not read", async () => {
  const audit = await twoChains();
  appendFileSync(join(audit, readdirSync(audit)[0]!), "refund, damaged\n");
  const filters = ["--action", "refund", "--since", "2026-01-02", "--limit", "2"];
  const { code, stdout, stderr } = await failshut(["audit", "search", "--audit", audit, ...filters]);
  expect(code).toBe(0);
  expect(stdout).toMatch(
    /^TIME.*\n.* c +a"n\\u\{202e\}n +refund +allow +ceiling \(noted: deny\)\n.* vote \(approve\)\n$/,
  );
  expect(stderr).toMatch(/latest 2 of 3[^]*1 line could not be read/);
  expect(await failshut(["audit", "search", "--audit", audit, "--since", "01/02/2026"])).toMatchObject({
    code: 2,
  });
});
