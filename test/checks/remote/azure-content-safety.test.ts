import { expect, test } from "vitest";
import { MAX_AZURE_LENGTH } from "../../../src/checks/remote/azure-content-safety.js";
import {
  answers,
  azure,
  checkService,
  silence,
  throttles,
  type Behaviour,
} from "../../support/check-service.js";
import { azureCheck, runner, unavailable } from "./fixtures.js";

const harmless = azure("k-1", () => 0);

test.each(["", "/", "/gateway/"])(
  "asks for the listed categories under the endpoint path %j",
  async (path) => {
    const service = await checkService(harmless);
    const result = await runner(azureCheck(service.url + path, { categories: ["Hate"] }))(["a", "b"]);
    expect(result).toEqual({ status: "done", found: false, score: 0, kinds: [] });
    expect(service.requests).toMatchObject([
      {
        url: `${path || "/"}contentsafety/text:analyze?api-version=2024-09-01`,
        body: { text: "a\nb", categories: ["Hate"], outputType: "EightSeverityLevels" },
      },
    ]);
  },
);

test.each([
  [{ Hate: 3 }, 0.5, { found: false, score: 3 / 7, kinds: [] }],
  [{ Hate: 3, Sexual: 4, Violence: 7 }, 0.5, { found: true, score: 1, kinds: ["Sexual", "Violence"] }],
  [{ SelfHarm: 7, Hate: 6 }, 1, { found: true, score: 1, kinds: ["SelfHarm"] }],
])("scores the severities %j at the threshold %d", async (severities, threshold, finding) => {
  const service = await checkService(azure("k-1", (_text, category) => severities[category] ?? 0));
  expect(await runner(azureCheck(service.url, { threshold }))()).toEqual({ status: "done", ...finding });
});

test.each([0, 9490, 9990, 18_995, 19_490, 29_980])(
  "finds a phrase at offset %d of a long text",
  async (offset) => {
    const phrase = "the flagged sentence";
    const service = await checkService(azure("k-1", (text) => (text.includes(phrase) ? 7 : 0)));
    const text = ("x".repeat(offset) + phrase).padEnd(30_000, "x");
    expect(await runner(azureCheck(service.url))([text])).toMatchObject({ found: true, score: 1 });
  },
);

test.each(["", "x"])("sends every character whole after the prefix %j", async (prefix) => {
  const service = await checkService(harmless);
  const text =
    prefix + Array.from({ length: 12_000 }, (_, at) => String.fromCodePoint(0x20000 + at)).join("");
  expect(await runner(azureCheck(service.url))([text])).toMatchObject({ status: "done" });
  const sent = new Set(service.requests.flatMap(({ body }) => Array.from(body.text)));
  expect([...sent].sort().join("")).toBe(text);
});

test.each([
  [10_000, 1],
  [10_001, 2],
  [MAX_AZURE_LENGTH, 16],
])("%d characters go as %d requests, side by side", async (length, count) => {
  const held: (() => unknown)[] = [];
  const service = await checkService((response, request) => {
    if (held.push(() => harmless(response, request)) === count) for (const answer of held) answer();
  });
  expect(await runner(azureCheck(service.url))(["x".repeat(length)])).toMatchObject({ status: "done" });
  expect(service.requests).toHaveLength(count);
});

test.each([
  ["too much text", ["x".repeat(MAX_AZURE_LENGTH + 1)], unavailable("too_large")],
  ["no text", [], { status: "done", found: false, score: 0, kinds: [] }],
  ["blank text", ["", " "], { status: "done", found: false, score: 0, kinds: [] }],
])("%s needs no request", async (_name, texts, result) => {
  const service = await checkService(harmless);
  expect(await runner(azureCheck(service.url))(texts)).toEqual(result);
  expect(service.requests).toEqual([]);
});

const hate = { category: "Hate", severity: 0 };

test.each([
  ["no analysis", undefined],
  ["a missing category", [hate]],
  ["a missing severity", [hate, { category: "Sexual" }]],
  ["a null severity", [hate, { category: "Sexual", severity: null }]],
  ["a severity past 7", [hate, { category: "Sexual", severity: 8 }]],
  ["a repeated category", [hate, { category: "Sexual", severity: 0 }, { category: "Sexual", severity: 6 }]],
])("%s is never a score of 0", async (_name, categoriesAnalysis) => {
  const service = await checkService(answers({ categoriesAnalysis }));
  expect(await runner(azureCheck(service.url, { categories: ["Hate", "Sexual"] }))()).toEqual(
    unavailable("refused"),
  );
});

/** Checks a text of two chunks, which the service answers in two ways. */
async function inTwoChunks(first: Behaviour, second: Behaviour, timeoutMs = 20_000) {
  const service = await checkService((response, request) =>
    (request.body.text.endsWith("!") ? second : first)(response, request),
  );
  return runner(azureCheck(service.url, { categories: ["Hate", "Sexual"], timeoutMs }))([
    `${"x".repeat(15_000)}!`,
  ]);
}

test.each<[string, Behaviour, Behaviour, string]>([
  ["one is clean and one throttled", harmless, throttles("1"), "refused"],
  ["one fails and one is refused", answers({}, 503), answers({}, 400), "refused"],
  ["both fail", answers({}, 503), answers({}, 500), "unavailable"],
])("two chunks have no value when %s", async (_name, first, second, cause) => {
  expect(await inTwoChunks(first, second)).toEqual(unavailable(cause));
});

test.each<[string, Behaviour, number?]>([
  ["is throttled", throttles("1")],
  ["is refused", answers({}, 400)],
  ["is never answered", silence, 1500],
])("a finding stands when the next chunk %s, which counts as the worst", async (_name, second, timeoutMs) => {
  const flags = azure("k-1", (_text, category) => (category === "Hate" ? 4 : 0));
  expect(await inTwoChunks(flags, second, timeoutMs)).toEqual({
    status: "done",
    found: true,
    score: 1,
    kinds: ["Hate", "Sexual"],
  });
});

test.each<Record<string, string>>([{}, { KEY: "wrong" }])(
  "the environment %j is misconfigured",
  async (environment) => {
    const service = await checkService(harmless);
    expect(await runner(azureCheck(service.url), environment)()).toEqual(unavailable("misconfigured"));
  },
);
