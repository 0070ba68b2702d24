import * as fs from "node:fs";
import { renameSync, rmSync, symlinkSync } from "node:fs";
import { join } from "node:path";
import { expect, onTestFinished, test, vi } from "vitest";
import { ask, codeOf } from "../support/requests.js";
import { scratchFolder, writeFiles } from "../support/scratch.js";
import { type Service, startService } from "../support/service.js";

vi.mock("node:fs", async (original) => {
  const real = await original<typeof fs>();
  return { ...real, watch: vi.fn(real.watch) };
});

const allow = `failshut: 1\nactions: {read: {}, write: {}}\nrules: [{id: all, effect: allow, actions: ["*"]}]\n`;
const deny = (action: string) => `failshut: 1\nrules: [{id: no, effect: deny, actions: [${action}]}]\n`;
const BROKEN = "failshut: 1\nrules: [{id: no, effect: deny, action: [write]}]\n";

const codes = async ({ decide }: Service) => [
  codeOf(await decide(ask("read"))),
  codeOf(await decide(ask("write"))),
];
const eventually = (service: Service) => expect.poll(() => codes(service), { timeout: 10_000 });

test("half a bundle does not start, and the error says where", async () => {
  const starting = startService({ policy: { "allow.yaml": allow, "deny.yaml": BROKEN } });
  await expect(starting).rejects.toThrow(/deny\.yaml:2:\d+[^]*`actions`/);
});

test("a broken change leaves the last good bundle in force, until it is mended", async () => {
  const service = await startService({ policy: { "allow.yaml": allow, "deny.yaml": deny("write") } });
  const { policyVersion } = await service.decide(ask("read"));
  const folder = join(service.folder, "policies");

  writeFiles(folder, { "deny.yaml": BROKEN });
  await vi.waitUntil(() => service.server.catalog.stale, 10_000);
  expect(await service.decide(ask("write"))).toMatchObject({ outcome: "deny", policyVersion });

  rmSync(folder, { recursive: true });
  expect(await codes(service)).toEqual(["allowed", "denied_by_rule"]);

  writeFiles(folder, { "allow.yaml": allow, "deny.yaml": deny("read") });
  await eventually(service).toEqual(["denied_by_rule", "allowed"]);
  await expect.poll(() => service.server.catalog.stale).toBe(false);
});

test("a mounted folder goes live when its `..data` link is repointed", async () => {
  const policies = scratchFolder({
    "..1/allow.yaml": allow,
    "..1/deny.yaml": deny("write"),
    "..2/allow.yaml": allow,
    "..2/deny.yaml": deny("read"),
  });
  symlinkSync("..1", join(policies, "..data"));
  for (const name of ["allow.yaml", "deny.yaml"]) symlinkSync(`..data/${name}`, join(policies, name));
  const service = await startService({ policies });
  expect(await codes(service)).toEqual(["allowed", "denied_by_rule"]);

  symlinkSync("..2", join(policies, "..data_tmp"));
  renameSync(join(policies, "..data_tmp"), join(policies, "..data"));
  await eventually(service).toEqual(["denied_by_rule", "allowed"]);
});

test("the floor reloads too, and is part of the version", async () => {
  const service = await startService({ policy: allow, floor: deny("write") });
  const before = await service.decide(ask("write"));
  writeFiles(join(service.folder, "floor"), { "floor.yaml": deny("read") });
  await eventually(service).toEqual(["denied_by_rule", "allowed"]);
  expect((await service.decide(ask("write"))).policyVersion).not.toBe(before.policyVersion);
});

test.each([
  ["has an error", BROKEN],
  ["cannot be read", Uint8Array.of(0xff, 0xfe)],
])("a bundle that %s does not hold back the floor", async (_, broken) => {
  const service = await startService({ policy: allow, floor: deny("write") });
  writeFiles(join(service.folder, "policies"), { "more.yaml": broken });
  await vi.waitUntil(() => service.server.catalog.stale, 10_000);
  writeFiles(join(service.folder, "floor"), { "floor.yaml": deny("read") });
  await eventually(service).toEqual(["denied_by_rule", "allowed"]);
  expect(service.server.catalog.stale).toBe(true);

  rmSync(join(service.folder, "policies/more.yaml"));
  await vi.waitUntil(() => !service.server.catalog.stale, 10_000);
  expect(await codes(service)).toEqual(["denied_by_rule", "allowed"]);
});

test("a link further up the path is followed when it is repointed, and so is an edit behind it", async () => {
  const root = scratchFolder({
    "1/policies/allow.yaml": allow,
    "2/policies/allow.yaml": allow,
    "2/policies/deny.yaml": deny("read"),
  });
  symlinkSync("1", join(root, "current"));
  const service = await startService({ policies: join(root, "current/policies") });
  expect(await codes(service)).toEqual(["allowed", "allowed"]);
  symlinkSync("2", join(root, "next"));
  renameSync(join(root, "next"), join(root, "current"));
  await eventually(service).toEqual(["denied_by_rule", "allowed"]);
  writeFiles(root, { "2/policies/deny.yaml": deny("write") });
  await eventually(service).toEqual(["allowed", "denied_by_rule"]);
});

test("in a large folder, an edit in a new subfolder and one behind a linked file do not wait for their turn", async () => {
  const many = Object.fromEntries(Array.from({ length: 200 }, (_, n) => [`a${n}.yaml`, "failshut: 1\n"]));
  const policies = scratchFolder({ ...many, "allow.yaml": allow });
  const elsewhere = scratchFolder({ "rules.txt": "failshut: 1\n" });
  symlinkSync(join(elsewhere, "rules.txt"), join(policies, "z.yaml"));
  const service = await startService({ policies });
  // The samples would take ten seconds to come round to these.
  const soon = () => expect.poll(() => codes(service), { timeout: 4000 });
  writeFiles(elsewhere, { "rules.txt": deny("read") });
  await soon().toEqual(["denied_by_rule", "allowed"]);
  writeFiles(policies, { "z/more.yaml": deny("write").replace("id: no", "id: nor") });
  await soon().toEqual(["denied_by_rule", "denied_by_rule"]);
  writeFiles(policies, { "z/more.yaml": "failshut: 1\n" });
  await soon().toEqual(["denied_by_rule", "allowed"]);
});

test("an edit is followed where the system gives no notices", async () => {
  vi.mocked(fs.watch).mockImplementation(() => {
    throw new Error("ENOSPC");
  });
  onTestFinished(() => void vi.mocked(fs.watch).mockReset());
  const service = await startService({ policy: { "allow.yaml": allow, "deny.yaml": deny("write") } });
  expect(fs.watch).toHaveBeenCalled();
  writeFiles(join(service.folder, "policies"), { "deny.yaml": deny("read") });
  await eventually(service).toEqual(["denied_by_rule", "allowed"]);
});
