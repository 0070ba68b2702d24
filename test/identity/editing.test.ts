import { chmodSync, lstatSync, readdirSync, readFileSync, statSync, symlinkSync } from "node:fs";
import { dirname, join } from "node:path";
import fc from "fast-check";
import { expect, it } from "vitest";
import { isName, parseCredentials } from "../../src/identity/credentials.js";
import { addCredential, formatEntry, removeCredential } from "../../src/identity/credentials-file.js";
import { sha256 } from "../../src/protocol/digest.js";
import { scratchFolder } from "../support/scratch.js";

const entry = (id: string) => ({ id, sha256: sha256(id), roles: ["caller"] });
const line = (id: string) => formatEntry(entry(id));
const fileWith = (content: string) => join(scratchFolder({ "c.yaml": content }), "c.yaml");
const read = (file: string) => readFileSync(file, "utf8");
const idsIn = (file: string) => parseCredentials(read(file), file).map(({ id }) => id);

it("creates a file that only its owner can read", async () => {
  const file = join(scratchFolder(), "c.yaml");
  await addCredential(file, entry("a"));
  expect([read(file), statSync(file).mode & 0o777]).toEqual([`credentials:\n${line("a")}\n`, 0o600]);
});

it.each(["\n", "\r\n"])("keeps comments, %j line ends, the mode and a link", async (end) => {
  const original = ["# Who may ask", "credentials:", "  # Support", `${line("a")} # rotate yearly`, ""].join(
    end,
  );
  const file = fileWith(original);
  chmodSync(file, 0o640);
  symlinkSync(file, `${file}.link`);
  await addCredential(`${file}.link`, entry("b"));
  expect(read(file)).toBe(original + line("b") + end);
  expect([statSync(file).mode & 0o777, lstatSync(`${file}.link`).isSymbolicLink()]).toEqual([0o640, true]);
  await removeCredential(file, "b");
  expect(read(file)).toBe(original);
});

it.each(["credentials: [] # kept", "credentials: # kept", "credentials:\n  # kept\n"])(
  "fills and empties %j",
  async (text) => {
    const file = fileWith(text);
    await addCredential(file, entry("a"));
    expect(idsIn(file)).toEqual(["a"]);
    await removeCredential(file, "a");
    expect([idsIn(file), read(file)]).toEqual([[], expect.stringContaining("# kept")]);
  },
);

it("keeps JSON as JSON", async () => {
  const file = join(scratchFolder(), "c.JSON");
  for (const id of ["a", "b"]) await addCredential(file, entry(id));
  expect(JSON.parse(read(file))).toEqual({ credentials: [entry("a"), entry("b")] });
});

it("loses no edit among several at once", async () => {
  const file = fileWith(`credentials:\n${line("old")}\n`);
  await Promise.all([
    removeCredential(file, "old"),
    ...["a", "b", "c"].map((id) => addCredential(file, entry(id))),
  ]);
  expect(idsIn(file).sort()).toEqual(["a", "b", "c"]);
});

it("leaves the file alone when an edit is refused", async () => {
  const original = `credentials:\n${line("a").replace("[", "&shared [")}\n${line("b").replace("[caller]", "*shared")}\n`;
  const file = fileWith(original);
  await expect(addCredential(file, entry("a"))).rejects.toThrow("already has a credential `a`");
  await expect(removeCredential(file, "c")).rejects.toThrow("has no credential `c`");
  await expect(removeCredential(file, "a")).rejects.toThrow("anchor");
  expect([read(file), readdirSync(dirname(file))]).toEqual([original, ["c.yaml"]]);
});

it("writes any name so that it reads back unchanged", async () => {
  const name = fc.oneof(
    fc.string({ minLength: 1 }).filter(isName),
    fc.constantFrom("*", "null", "007", "a, b", "---"),
  );
  const property = fc.asyncProperty(name, async (id) => {
    const added = { ...entry(id), roles: [id], subjects: [id] };
    const file = fileWith("credentials:");
    await addCredential(file, added);
    for (const text of [read(file), `credentials:\n${formatEntry(added)}`]) {
      expect(parseCredentials(text, file)).toEqual([added]);
    }
  });
  await fc.assert(property, { numRuns: 60 });
});
