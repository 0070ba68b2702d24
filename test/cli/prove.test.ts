import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { pathToFileURL } from "node:url";
import { expect, test } from "vitest";
import { failshut } from "../support/command.js";
import { scratchFolder } from "../support/scratch.js";

const policy = (lastRegions: string) => `failshut: 1
actions:
  deploy:
    args:
      type: object
      required: [service, replicas, ticket, region]
      properties:
        service: { type: string, maxLength: 40 }
        replicas: { type: integer, minimum: 1 }
        ticket: { type: string, pattern: "^OPS-[0-9]{4}$" }
        region: { type: string }
rules:
  - id: careful-deploys
    effect: allow
    actions: [deploy]
    when: >-
      "deployer" in subject.properties.roles && subject.properties.team == resource.properties.team &&
      emailDomain(subject.id) == "acme.example" && args.service.startsWith("web-") && !args.service.endsWith("-db") &&
      args.replicas > 2 && args.replicas * 2 <= 10 && context.approvals.exists(each, each.by != subject.id) &&
      args.region in [${lastRegions}]
`;
const claims = (...lines: string[]) =>
  `failshut: 1\nclaims:\n${lines.map((line) => `  - { actions: [deploy], never: [allow], ${line} }\n`).join("")}`;
const folder = (...lines: string[]) =>
  scratchFolder({ "policy.yaml": policy('"eu"'), "claims.test.yaml": claims(...lines) });

test("--against finds the request behind one word at the end of a long condition", async () => {
  const old = scratchFolder({ "policy.yaml": policy('"eu"') });
  const next = scratchFolder({ "policy.yaml": policy('"eu", "us"') });
  const { code, stdout } = await failshut(["prove", next, "--against", old, "--json"]);
  expect(code, stdout).toBe(1);
  const [{ id, status, request }] = JSON.parse(stdout).claims;
  expect({ id, status, region: request.args.region }).toEqual({
    id: "against",
    status: "refuted",
    region: "us",
  });

  const decide = async (dir: string) =>
    (await failshut(["decide", "--policies", dir, "-"], { input: JSON.stringify(request) })).code;
  expect([await decide(next), (await decide(old)) === 0]).toEqual([0, false]);
  expect(await failshut(["prove", old, "--against", next])).toMatchObject({ code: 0 });
});

test("a counterexample's test can be pasted, and fails as the claim does", async () => {
  const dir = folder("id: few, when: args.replicas > 5", "id: fewer, when: args.replicas > 4");
  const { code, stdout } = await failshut(["prove", dir]);
  expect(code).toBe(1);
  expect(stdout).toMatch(/^proved +few\nrefuted +fewer\n[^]*"replicas":5[^]*2 claims: 1 refuted, 1 proved/);

  writeFileSync(
    join(dir, "pasted.test.yaml"),
    `failshut: 1\ntests:\n${/^ +- name[^]*expect.*/m.exec(stdout)![0]}\n`,
  );
  expect(await failshut(["test", dir])).toMatchObject({
    code: 1,
    stdout: expect.stringContaining("expected deny, got allow"),
  });
});

test("an undecided claim exits with 4", async () => {
  const { code, stdout } = await failshut([
    "prove",
    folder("id: few, when: args.replicas > 5"),
    "--timeout",
    "1ms",
    "--json",
  ]);
  expect({ code, ...JSON.parse(stdout) }).toMatchObject({
    code: 4,
    claims: [{ id: "few", status: "undecided" }],
  });
});

test("a slip in a claim is an error at its place, and not a claim about nothing", async () => {
  const { code, stderr } = await failshut([
    "prove",
    folder(`id: few, when: '"é" != "" && args.replcas > 5'`),
  ]);
  expect(code).toBe(1);
  expect(stderr).toMatch(/claims\.test\.yaml:3:\d+: error: .*replcas[^]*did you mean `replicas`/);
});

test("a folder with nothing to prove is an error", async () => {
  expect(await failshut(["prove", scratchFolder({ "policy.yaml": policy('"eu"') })])).toMatchObject({
    code: 1,
    stderr: expect.stringContaining("There is no claim"),
  });
});

test("without the solver, it says how to install it", async () => {
  const hooks = scratchFolder({
    "hide.mjs": `export const resolve = (name, context, next) => next(name.replace("z3-solver", "not-installed"), context);`,
    "register.mjs": `import { register } from "node:module"; register("./hide.mjs", import.meta.url);`,
  });
  const env = { NODE_OPTIONS: `--import ${pathToFileURL(join(hooks, "register.mjs")).href}` };
  expect(await failshut(["prove", "policies/starter"], { env })).toMatchObject({
    code: 1,
    stderr: expect.stringContaining("npm install z3-solver"),
  });
});
