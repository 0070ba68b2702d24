import { appendFileSync, readdirSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { readPolicyFolder } from "../../src/catalog/folder.js";
import { KEY, recorded, replayed, textIn } from "../recording/rig.js";
import { failshut } from "../support/command.js";
import { ask } from "../support/requests.js";
import { scratchFolder } from "../support/scratch.js";

const ceiling = (most: number) => `
failshut: 1
actions: {refund: {args: {required: [amount], properties: {amount: {type: number}, note: {}}}}}
rules:
  - {id: refunds, effect: allow, actions: [refund]}
  - {id: ceiling, effect: deny, actions: [refund], when: args.amount > ${most}}
`;
const folderOf = (policy: string) => scratchFolder({ "policy.yaml": policy });

test("it lists what changes, skips a torn line, and fails only when asked to", async () => {
  const requests = [50, 150, 250].map((amount) => ask("refund", { amount, note: "\u001b[2J\u202e" }));
  const { folder, decisions } = await recorded({ policy: ceiling(200) }, requests);
  appendFileSync(join(folder, readdirSync(folder)[0]!), '{"v":1,"id":"to');

  const tighter = await failshut([
    "replay",
    folder,
    "--policies",
    folderOf(ceiling(100)),
    "--json",
    "--fail-on",
    "further",
  ]);
  expect(tighter).toMatchObject({
    code: 0,
    stderr: expect.stringContaining(":4: warning: the last line is torn"),
  });
  expect(JSON.parse(tighter.stdout)).toMatchObject({
    total: 3,
    changed: [{ id: decisions[1].id, before: "allow", after: "deny", rules: ["ceiling"] }],
    undecidable: 0,
    unusedRules: [],
    skippedLines: 1,
  });

  const wider = await failshut([
    "replay",
    folder,
    "--policies",
    folderOf(ceiling(300)),
    "--fail-on",
    "further",
  ]);
  expect(wider.code).toBe(1);
  expect(wider.stdout).toContain(
    `Gets further than before:\n  1 × deny (ceiling) -> allow (refunds)\n      ${decisions[2].id}`,
  );
  expect(wider.stdout).toContain("Never decided: ceiling");
  expect(wider.stdout + textIn(folder)).not.toMatch(/[^\n -~×]/);
});

test("records of this format stay readable", async () => {
  const fixture = "test/fixtures/records";
  const { code, stdout } = await failshut(["replay", fixture, "--policies", `${fixture}/policy`, "--json"]);
  expect({ code, ...JSON.parse(stdout) }).toMatchObject({
    code: 0,
    total: 6,
    changed: [],
    undecidable: 0,
    skippedLines: 0,
  });
});

test("a folder without records is an error, and not a clean run", async () => {
  const trail = await failshut(["replay", "test/fixtures/trail/keyed", "--policies", "policies/starter"]);
  expect(trail).toMatchObject({
    code: 1,
    stdout: "",
    stderr: expect.stringMatching(/from the audit trail[^]*holds no records/),
  });
});

test("`init --from-records` writes a policy that passes its tests, fits the traffic and holds none of it", async () => {
  const until = new Date(Date.now() + 86_400_000).toISOString();
  const policy = `
failshut: 1
undeclaredActions: {until: "${until}"}
rules:
  - {id: all, effect: allow, actions: ["*"]}
  - {id: wires, effect: require_approval, actions: ["*"], when: action == "wire"}
  - {id: drops, effect: deny, actions: ["*"], when: action == "drop"}
`;
  const byName = Object.fromEntries(Array.from({ length: 60 }, (_, at) => [`private-${at}`, at]));
  const requests = [
    ask("mail", {
      to: ["private@acme.example"],
      body: `private ${KEY}`,
      retries: 1,
      meta: { byName, empty: {} },
    }),
    ask("mail", { to: [], body: "private", retries: null, cc: [{ name: "private" }], meta: "private" }),
    ask("login", { password: "private-word", ["__proto__"]: 1, "a: #b": true, type: "private" }),
    ask("ping"),
    ask("wire", { amount: 5 }),
    ask("drop", { table: "private" }),
    ask("any*"),
  ];
  const { folder } = await recorded({ policy }, requests);
  const dir = join(scratchFolder(), "first");
  expect(await failshut(["init", dir, "--from-records", folder])).toMatchObject({
    code: 0,
    stdout: expect.stringContaining("Allowed: 3. Held for approval: 1. Denied: 1."),
    stderr: expect.stringContaining("`any*` is not declared"),
  });
  expect(textIn(dir)).not.toContain("private");
  expect(textIn(dir)).toMatch(/password:\s+type: string\s+writeOnly: true/);
  expect(await failshut(["test", dir, "--min-coverage", "100"])).toMatchObject({ code: 0, stderr: "" });
  const bundle = (await readPolicyFolder(dir)).files.map(({ text }) => text).join("---\n");
  expect((await replayed(folder, bundle)).results).toEqual([...Array(6).fill("same"), "allow -> deny"]);
});
