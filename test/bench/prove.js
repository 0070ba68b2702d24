// 600 rules against their last version, through the command, from its start to its end.
import assert from "node:assert/strict";
import { spawnSync } from "node:child_process";
import { mkdirSync, mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { judge, median, report, withSpread } from "./service/figures.js";
import { failshutPolicy } from "./service/workload.js";

const spread = failshutPolicy(200);
const onOneAction = JSON.stringify({
  failshut: 1,
  actions: {
    pay: { args: { type: "object", required: ["amount"], properties: { amount: { type: "number" } } } },
  },
  rules: Array.from({ length: 600 }, (_, index) => ({
    id: `team-${index}`,
    effect: ["allow", "allow", "require_approval", "deny"][index % 4],
    actions: ["pay"],
    when: `"team_${index}" in subject.properties.roles && args.amount ${index % 4 < 2 ? "<=" : ">"} ${1000 + index}`,
  })),
});

const CHANGES = [
  ["200 actions, all narrowed", spread, spread.replaceAll("amount > ", "amount >= "), "proved"],
  ["200 actions, one widened", spread, spread.replace("> 1199", ">= 1200"), "refuted"],
  ["one action, narrowed", onOneAction, onOneAction.replace("<= 1597", "< 1597"), "proved"],
  ["one action, widened", onOneAction, onOneAction.replace("<= 1597", "<= 1598"), "refuted"],
];

function secondsToCompare(folder, status) {
  const began = performance.now();
  const command = [
    "dist/cli/main.js",
    "prove",
    join(folder, "new"),
    "--against",
    join(folder, "old"),
    "--json",
  ];
  const { stdout, stderr } = spawnSync(process.execPath, command, { encoding: "utf8" });
  assert.equal(stdout && JSON.parse(stdout).claims[0].status, status, stdout + stderr);
  return (performance.now() - began) / 1000;
}

export function prove({ rounds }) {
  const folder = mkdtempSync(join(tmpdir(), "failshut-"));
  try {
    for (const [name, old, next, status] of CHANGES) {
      for (const [version, text] of Object.entries({ old, new: next })) {
        mkdirSync(join(folder, version), { recursive: true });
        writeFileSync(join(folder, version, "policy.yaml"), text);
      }
      const seconds = Array.from({ length: rounds }, () => secondsToCompare(folder, status));
      report(`600 rules on ${name}, s`, withSpread(seconds));
      judge(`the median until it is ${status}, s`, median(seconds), { atMost: 60 });
    }
  } finally {
    rmSync(folder, { recursive: true });
  }
}
