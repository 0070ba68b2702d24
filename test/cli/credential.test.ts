import { readFileSync } from "node:fs";
import { join } from "node:path";
import { expect, it } from "vitest";
import { parseCredentials } from "../../src/identity/credentials.js";
import { openDirectory } from "../../src/identity/index.js";
import { sha256 } from "../../src/protocol/digest.js";
import { DAY } from "../../src/protocol/duration.js";
import { failshut } from "../support/command.js";
import { scratchFolder } from "../support/scratch.js";

const credential = (words: string, options = {}) => failshut(["credential", ...words.split(" ")], options);

it("creates, lists and removes a credential whose token works", async () => {
  const credentialsFile = join(scratchFolder(), "credentials.yaml");
  const options = { env: { FAILSHUT_CREDENTIALS: credentialsFile } };
  const created = await credential(
    "create bot --role caller,finance --role monitor --subject *-bot --expires 30d",
    options,
  );
  const token = created.stdout.trim();
  const directory = await openDirectory({ credentialsFile });
  directory.close();
  expect(await directory.authenticate(`Bearer ${token}`)).toMatchObject({
    id: "bot",
    roles: ["caller", "finance", "monitor"],
  });
  expect(created.stderr + readFileSync(credentialsFile, "utf8")).not.toContain(token);

  const [listed] = JSON.parse((await credential("list --json", options)).stdout);
  expect(listed).toMatchObject({ id: "bot", subjects: ["*-bot"], expired: false });
  expect((Date.parse(listed.expires) - Date.now()) / DAY).toBeCloseTo(30, 1);
  expect((await credential("list", options)).stdout).toMatch(
    /^ID +ROLES.*\nbot +caller, finance, monitor +\*-bot/,
  );

  expect(await credential("add bot --role admin", options)).toMatchObject({ code: 1, stdout: "" });
  expect((await credential("remove bot", options)).code).toBe(0);
  expect((await credential("list --json", options)).stdout).toBe("[]\n");
});

it("prints an entry to paste when there is no file, and warns of a likely typo", async () => {
  const { stdout, stderr } = await credential("new bot --role reviwer");
  const [token, entry] = stdout.split("\n");
  expect(parseCredentials(`credentials:\n${entry}`, "")).toEqual([
    { id: "bot", sha256: sha256(token), roles: ["reviwer"] },
  ]);
  expect(stderr).toContain("none of the built-in roles");
  expect((await credential("new bot --role support:caller")).stderr).not.toContain("Warning");
});

it.each([
  ["create bot", "--role"],
  ["create bot --role caller --expires 2999-02-31", "a real date"],
  ["create bot --role caller --expires 2001-01-01", "in the past"],
  ["create bot\u001b --role caller", "`bot\\u{1b}` is not"],
  ["list", "--credentials"],
])("exits 2 for %j", async (words, message) => {
  expect(await credential(words)).toEqual({ code: 2, stdout: "", stderr: expect.stringContaining(message) });
});

it("hashes a token without its line end, and refuses an empty one", async () => {
  expect((await credential("hash", { input: "secret\r\n" })).stdout).toBe(`${sha256("secret")}\n`);
  expect(await credential("hash")).toMatchObject({ code: 1, stderr: expect.stringContaining("is empty") });
});
