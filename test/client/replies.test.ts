// replies.json also drives the Python clients' tests, in clients/python/tests/test_replies.py.
import { readFileSync } from "node:fs";
import { Value } from "@sinclair/typebox/value";
import { expect, test } from "vitest";
import { decisionText, send } from "../../src/adapters/testing/scenarios.js";
import { Decision } from "../../src/protocol/decision.js";
import { REQUEST, type Seen, standIn } from "./stand-in.js";

/** A valid allow, `with` some members changed and `without` others. In `text`, MEMBERS stands for its members. */
interface Reply {
  status?: number;
  with?: object;
  without?: string[];
  text?: string;
}

interface Row {
  name: string;
  request?: object;
  reply: Reply;
  resultReply?: Reply;
  expect: { message?: string };
}

const rows: Row[] = JSON.parse(readFileSync(new URL("replies.json", import.meta.url), "utf8"));

const play =
  ({ status = 200, with: changes, without = [], text = "{MEMBERS}" }: Reply = {}) =>
  ({ response, digest }: Seen) => {
    const removed = Object.fromEntries(without.map((name) => [name, undefined]));
    const members = decisionText(digest, { ...changes, ...removed }).slice(1, -1);
    send(response, status, text.replace("MEMBERS", members));
  };

test.each(rows)("$name", async (row) => {
  const { gate, reported } = await standIn({ decide: play(row.reply), result: play(row.resultReply) });
  const runs: object[] = [];
  const result = await gate.guard({ ...REQUEST, ...row.request }, (ranWith, { permit }) => {
    runs.push({ ranWith, permit });
    return "done";
  });
  expect(runs.length).toBeLessThan(2);
  expect(Value.Check(Decision, result.decision)).toBe(true);
  expect({
    status: result.status,
    code: result.decision.reason.code,
    message: row.expect.message && result.message,
    value: result.status === "completed" ? result.value : undefined,
    reported: reported().length > 0 ? reported() : undefined,
    ...runs[0],
  }).toEqual(row.expect);
});
