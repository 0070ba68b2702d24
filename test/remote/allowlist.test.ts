import { expect, test } from "vitest";
import { forbiddenUses, missingVariables } from "../../src/remote/allowlist.js";
import type { Check } from "../../src/policy/check-model.js";
import { azureCheck, httpCheck } from "../checks/remote/fixtures.js";

test.each([
  ["https://checks.example/score", "checks.example", true],
  ["https://CHECKS.example:8443", "Checks.Example", true],
  ["https://checks.example", "checks.example:443", true],
  ["http://checks.example:81", "checks.example:*", true],
  ["https://a.checks.example", "*.checks.example", true],
  ["http://[::1]:9000", "[::1]", true],
  ["http://[::1]:9000", "[::1]:9000", true],
  ["http://checks.example", "checks.example:443", false],
  ["http://127.0.0.1:6379", "127.0.0.1:9000", false],
  ["https://checks.example.other.example", "checks.example", false],
  ["https://notchecks.example", "*.checks.example", false],
  ["https://checks.example@other.example", "checks.example", false],
  ["https://other.example/a.checks.example", "*.checks.example", false],
  ["file:///score", "*", false],
  ["no url", "*", false],
])("%s under the host %s is allowed: %s", (url, host, allowed) => {
  expect(forbiddenUses([httpCheck(url)], { hosts: [host], variables: [] })).toHaveLength(allowed ? 0 : 1);
});

const common = { id: "planted", name: "planted", accumulate: false, skipWhenUnavailable: undefined };
const checks: Check[] = [
  azureCheck("https://safety.example"),
  { ...common, kind: "canary", sha256: [], env: ["TOKEN", "constructor"] },
  { ...common, kind: "secrets" },
];

test("names each unlisted host and variable, and the flag that lists it", () => {
  expect(forbiddenUses(checks, { hosts: [], variables: ["TOKEN", "key", "*"] })).toEqual([
    "The check `tone` calls `safety.example:443`, which `--check-hosts` does not list.",
    "The check `tone` reads the environment variable `KEY`, which `--check-env` does not list.",
    "The check `planted` reads the environment variable `constructor`, which `--check-env` does not list.",
  ]);
});

test("names each variable that is unset or blank", () => {
  expect(missingVariables(checks, { KEY: " \n", TOKEN: "t" })).toEqual([
    "The check `tone` reads the environment variable `KEY`, which is not set.",
    "The check `planted` reads the environment variable `constructor`, which is not set.",
  ]);
});
