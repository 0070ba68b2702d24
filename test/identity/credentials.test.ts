import { describe, expect, it } from "vitest";
import { parseCredentials, parseExpiry } from "../../src/identity/credentials.js";
import { newToken } from "../../src/identity/index.js";
import { sha256 } from "../../src/protocol/digest.js";

const HASH = sha256("one");
const ENTRY = `credentials:\n  - id: bot\n    sha256: ${HASH}\n    roles: [caller]\n`;
const parse = (text: string) => parseCredentials(text, "c.yaml");

function problemsIn(text: string) {
  try {
    return `accepted ${JSON.stringify(parse(text))}`;
  } catch (error) {
    return (error as Error).message;
  }
}

describe("a credentials file", () => {
  it.each([
    ["JSON", JSON.stringify({ credentials: [{ id: "bot", sha256: HASH, roles: ["caller"] }] }, null, "\t")],
    ["CRLF", ENTRY.replaceAll("\n", "\r\n")],
    ["CR", ENTRY.replaceAll("\n", " # note\r")],
    ["a control character in a comment", `# \u001b\n${ENTRY}`],
    ["a YAML 1.1 directive", `%YAML 1.1\n---\n${ENTRY}`],
    ["a document marker", `---\n${ENTRY}`],
    ["upper-case hex", ENTRY.replace(HASH, HASH.toUpperCase())],
  ])("reads the same with %s", (_name, text) => {
    expect(parse(text)).toEqual([{ id: "bot", sha256: HASH, roles: ["caller"] }]);
  });

  it.each(["0".repeat(63) + "7", `${"1".repeat(61)}e12`])("keeps every digit of the hash %s", (hash) => {
    expect(parse(ENTRY.replace(HASH, hash).replace("bot", "007"))).toMatchObject([
      { id: "007", sha256: hash },
    ]);
  });

  it.each(["2027-06-30T00:00:00Z", '"2027-06-30T00:00:00Z"', "2027-06-30", "2027-06-30 02:00+02:00"])(
    "reads expires: %s",
    (when) => expect(parse(`${ENTRY}    expires: ${when}`)[0].expiresAt).toBe(Date.UTC(2027, 5, 30)),
  );

  it("follows anchors", () => {
    const text = `${ENTRY}    subjects: &few [a]\n  - {id: b, sha256: ${sha256("b")}, roles: [], subjects: *few}`;
    expect(parse(text)[1].subjects).toEqual(["a"]);
  });

  it("takes the nearest anchor of a name, even one on a key", () => {
    const text = ENTRY.replace("bot", "&a admin").replace("roles: [caller]", "&a roles: [*a]");
    expect(parse(text)[0].roles).toEqual(["roles"]);
  });

  it("lets thousands of credentials share one long list", () => {
    const subjects = Array.from({ length: 150 }, (_, n) => `${"subject-".repeat(8)}${n}`);
    const others = Array.from(
      { length: 1000 },
      (_, n) => `  - {id: c${n}, sha256: ${sha256(`${n}`)}, roles: [], subjects: *all}\n`,
    );
    const text = `${ENTRY}    subjects: &all [${subjects.join()}]\n${others.join("")}`;
    expect(parse(text)[1000].subjects).toEqual(subjects);
  });

  it.each(["credentials: []", "credentials:\n  # nobody\n", '{"credentials": []}'])(
    "may be empty: %j",
    (text) => {
      expect(parse(text)).toEqual([]);
    },
  );

  it.each([
    [`${ENTRY}    subject: [a]`, "5:5: unknown key `subject`; did you mean `subjects`?"],
    [`${ENTRY}    expire: 2027-01-01`, "5:5: unknown key `expire`; did you mean `expires`?"],
    [`${ENTRY}    __proto__: x`, "5:5: unknown key `__proto__`"],
    [`${ENTRY}    <<: {subjects: [a]}`, "5:5: unknown key `<<`"],
    [`${ENTRY}subjects: [a]`, "5:1: unknown key `subjects`"],
    [`${ENTRY}    subjects:`, "5:5: `subjects` must be a list"],
    [`${ENTRY}    subjects: a`, "5:15: `subjects` must be a list"],
    [`${ENTRY}    subjects: [*]`, 'write `"*"`'],
    [`${ENTRY}    subjects: [*-bot]`, "in quotes"],
    [`${ENTRY}    subjects: [! a]`, "5:16: YAML reads `!` as a tag"],
    [`${ENTRY}    subjects: !!seq [a]`, "as a tag"],
    [`${ENTRY}    subjects: &loop [*loop]`, "no such anchor ends before it"],
    [`${ENTRY}    expires:`, "5:5: `expires` must be"],
    [`${ENTRY}    expires: 2027-02-31`, "5:14: `expires` must be a real date"],
    [`${ENTRY}    roles: [admin]`, "5:5: duplicate key `roles`"],
    [`${ENTRY}---\n${ENTRY}`, "6:1: the file has several YAML documents"],
    [
      `${ENTRY}  - {id: bot, sha256: ${sha256("b")}, roles: []}`,
      "5:5: duplicate `id`; the credential on line 2",
    ],
    [`${ENTRY}  - {id: b, sha256: ${HASH.toUpperCase()}, roles: []}`, "5:5: duplicate `sha256`"],
    [
      `credentials: [{id: b, sha256: ${HASH}, roles: [], subjects}]`,
      "`subjects` is read as a key with no value",
    ],
    [ENTRY.replace(HASH, sha256("")), "hash of an empty token"],
    [ENTRY.replace("bot", '"bot\\u202e"'), "2:9: `id` takes text"],
    [ENTRY.replace("    roles: [caller]\n", ""), "2:5: this credential has no `roles`"],
    ["", "1:1: the file must hold a list"],
    ["{}", "the file must hold a list"],
    ["- id: bot", "the file must hold a list"],
  ])("is refused when it is %j", (text, message) => {
    expect(problemsIn(text)).toContain(message);
  });

  it("gives every problem at once", () => {
    expect(problemsIn(`${ENTRY}    subject: [a]\n    expires: soon`).split("\n")).toHaveLength(2);
  });

  it("never quotes a token, wherever it was pasted", () => {
    const token = newToken();
    const texts = [
      ENTRY.replace(HASH, token),
      ...["token: $", "$: x", "$", "expires: $", "subjects: *$", "subjects: !$ a", 'subjects: ["a" $]'].map(
        (line) => `${ENTRY}    ${line.replace("$", token)}`,
      ),
      token,
    ];
    for (const message of texts.map(problemsIn)) {
      expect(message).toMatch(/^c\.yaml:\d+:\d+: /);
      expect(message).not.toContain(token.slice(4, 12));
    }
  });
});

it.each([
  "2027-02-29",
  "2027-13-01",
  "2027-06-32",
  "2027-06-30T24:00Z",
  "2027-06-30T10:61Z",
  "2027-06-30T10:00",
  "01/02/2027",
  "1800000000",
])("does not take %s for an expiry", (text) => expect(parseExpiry(text)).toBeUndefined());
