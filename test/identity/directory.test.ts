import { renameSync, rmSync, symlinkSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, it, onTestFinished, vi } from "vitest";
import { LOCAL_CALLER, openDirectory, type Principal, type ReloadResult } from "../../src/identity/index.js";
import { sha256 } from "../../src/protocol/digest.js";
import { scratchFolder } from "../support/scratch.js";

const entry = (id: string, fields = {}) => ({
  id,
  sha256: sha256(`${id}-token`),
  roles: ["caller"],
  ...fields,
});
const fileOf = (...credentials: object[]) => JSON.stringify({ credentials });

async function opened(content: string) {
  const folder = scratchFolder({ "v1.yaml": content });
  const file = join(folder, "credentials.yaml");
  symlinkSync("v1.yaml", file);
  const reloads: ReloadResult[] = [];
  const directory = await openDirectory({
    credentialsFile: file,
    adminToken: "admin-token",
    onReload: (result) => reloads.push(result),
  });
  onTestFinished(() => directory.close());
  return {
    directory,
    file,
    who: (id: string) => directory.authenticate(`Bearer ${id}-token`) as Principal | undefined,
    nextReload: () => vi.waitUntil(() => reloads.shift(), { timeout: 15_000 }),
  };
}

describe("with a credentials file", () => {
  it("knows a token at once, with its roles and subjects", async () => {
    const { who, directory } = await opened(
      fileOf(entry("a", { subjects: ["support-*"] }), entry("b"), entry("c", { subjects: [] })),
    );
    expect(directory.open).toBe(false);
    expect(["caller", "admin", "constructor"].map((role) => who("a")?.holds(role))).toEqual([
      true,
      false,
      false,
    ]);
    expect(["support-1", "sales-1"].map((id) => who("a")?.maySpeakFor(id))).toEqual([true, false]);
    expect([who("b")?.maySpeakFor("x"), who("c")?.maySpeakFor("x")]).toEqual([true, false]);
    expect(directory.authenticate("bEARER  a-token")).toBe(who("a"));
  });

  it.each([
    undefined,
    "",
    "Bearer",
    "Bearer ",
    "a-token",
    "Basic a-token",
    "Bearer A-TOKEN",
    "Bearer a-token x",
    "Bearer a.b.c",
    `Bearer ${sha256("a-token")}`,
    "Bearer admin-token",
  ])("admits no one for %j", async (header) => {
    const { directory } = await opened(fileOf(entry("a")));
    expect(directory.authenticate(header)).toBeUndefined();
  });

  it("ends a credential and its votes at the moment of expiry", async () => {
    const { who, directory } = await opened(fileOf(entry("a", { expires: "2999-01-01" })));
    const now = vi.spyOn(Date, "now").mockReturnValue(Date.UTC(2999, 0) - 1);
    onTestFinished(() => now.mockRestore());
    expect([who("a")?.id, directory.recall({ id: "a" })?.id]).toEqual(["a", "a"]);
    now.mockReturnValue(Date.UTC(2999, 0));
    expect([who("a"), directory.recall({ id: "a" })]).toEqual([undefined, undefined]);
  });

  it.each<[string, (file: string, content: string) => void]>([
    ["in place", (file, content) => writeFileSync(file, content)],
    [
      "by rename",
      (file, content) => (writeFileSync(`${file}.new`, content), renameSync(`${file}.new`, file)),
    ],
    [
      "by link",
      (file, content) => {
        writeFileSync(`${file}.v2`, content);
        symlinkSync(`${file}.v2`, `${file}.new`);
        renameSync(`${file}.new`, file);
      },
    ],
  ])("follows a change made %s", async (_name, replace) => {
    const { who, directory, file, nextReload } = await opened(fileOf(entry("a"), entry("b")));
    replace(file, fileOf(entry("b", { roles: ["monitor"] })));
    expect(await nextReload()).toEqual({ ok: true });
    expect([who("a"), directory.recall({ id: "a" })]).toEqual([undefined, undefined]);
    expect(directory.recall({ id: "b" })?.roles).toEqual(["monitor"]);
  });

  it("keeps the last good file while it is broken or gone, and then takes an empty one", async () => {
    const { who, directory, file, nextReload } = await opened(fileOf(entry("a")));
    writeFileSync(file, fileOf(entry("b", { subject: ["x"] })));
    expect(await nextReload()).toEqual({ ok: false, message: expect.stringContaining(`${file}:1:`) });
    rmSync(file);
    expect(await nextReload()).toEqual({ ok: false, message: expect.stringContaining("no such file") });
    expect([who("a")?.id, who("b")]).toEqual(["a", undefined]);
    writeFileSync(file, fileOf());
    expect(await nextReload()).toEqual({ ok: true });
    expect([who("a"), directory.open]).toEqual([undefined, false]);
  });

  it("follows a file that is large enough for a worker, and tells of a fault in it", async () => {
    const many = Array.from({ length: 500 }, (_, n) => entry(`many-${n}`));
    const { who, file, nextReload } = await opened(fileOf(entry("a")));
    writeFileSync(file, fileOf(...many));
    expect(await nextReload()).toEqual({ ok: true });
    expect([who("a"), who("many-499")?.id]).toEqual([undefined, "many-499"]);

    writeFileSync(file, fileOf(...many.slice(1), entry("b", { role: [] })));
    expect(await nextReload()).toEqual({ ok: false, message: expect.stringContaining("unknown key `role`") });
    expect([who("b"), who("many-0")?.id]).toEqual([undefined, "many-0"]);
  });

  it("reads a byte-order mark and accents", async () => {
    const { who } = await opened(`\ufeff${fileOf(entry("a", { id: "café" }))}`);
    expect(who("a")?.id).toBe("café");
  });

  it.each([
    [Buffer.from(`\ufeff${fileOf()}`, "utf16le"), "utf-8"],
    [`# ${"x".repeat(1024 * 1024)}`, "larger than 1 MiB"],
  ])("does not start on a file that it cannot read (%#)", async (content, message) => {
    const credentialsFile = join(scratchFolder({ file: content }), "file");
    await expect(openDirectory({ credentialsFile })).rejects.toThrow(message);
  });

  it("does not take an empty path for no file", async () => {
    await expect(openDirectory({ credentialsFile: "" })).rejects.toThrow("no such file");
  });
});

describe("without one", () => {
  it("gives the admin token every role, and other tokens none", async () => {
    const directory = await openDirectory({ adminToken: "secret" });
    const admin = directory.authenticate("Bearer secret") as Principal;
    expect([directory.open, admin.id, admin.holds("finance")]).toEqual([true, "admin", true]);
    expect(directory.recall(admin.voter)).toBe(admin);
    expect(directory.authenticate("Bearer other")).toBeUndefined();
    expect(
      directory.recall({ id: "admin", token: { roles: ["reviewer"], expiresAt: 9e15 } }),
    ).toBeUndefined();
  });

  it("lets the local caller decide but not review", () => {
    expect(["caller", "monitor", "reviewer", "admin"].filter((role) => LOCAL_CALLER.holds(role))).toEqual([
      "caller",
      "monitor",
    ]);
  });

  it.each(["", "two words", "line\n", "café"])("refuses the admin token %j", async (adminToken) => {
    await expect(openDirectory({ adminToken })).rejects.toThrow("The admin token");
  });
});
