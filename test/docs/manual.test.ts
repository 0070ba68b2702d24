import { existsSync, readdirSync, readFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { expect, test } from "vitest";
import { generatedFiles } from "../../scripts/generated-files.js";
import { formatDiagnostic, loadPolicy } from "../../src/policy/index.js";

const read = (path: string) => readFileSync(path, "utf8");
const manual = readdirSync("docs").flatMap((name) => (name.endsWith(".md") ? [`docs/${name}`] : []));
const pages = ["README.md", ...manual];
const prose = (page: string) => read(page).replace(/```[^]*?```/g, "");

const anchorsOf = (page: string) =>
  [...prose(page).matchAll(/^#+ (.*)/gm)].map(([, heading]) =>
    heading!
      .toLowerCase()
      .replace(/[^\w -]/g, "")
      .replaceAll(" ", "-"),
  );

test.each(Object.entries(generatedFiles()))("%s is what `npm run generate` writes", (path, text) => {
  expect(read(path)).toBe(text);
});

test("every link leads somewhere, and the README leads to every page", () => {
  const broken = pages.flatMap((page) =>
    [...prose(page).matchAll(/\]\((?!https?:)([^)#]*)(?:#([^)]*))?\)/g)].flatMap(([link, path, anchor]) => {
      const target = path ? join(dirname(page), path) : page;
      return existsSync(target) && (!anchor || anchorsOf(target).includes(anchor)) ? [] : [`${page} ${link}`];
    }),
  );
  expect(broken).toEqual([]);
  expect(manual.filter((page) => !read("README.md").includes(`(${page})`))).toEqual([]);
});

test("every whole policy in the manual loads without a diagnostic", async () => {
  const policies = pages.flatMap((path) =>
    [...read(path).matchAll(/```yaml\n(failshut: 1[^]*?)```/g)]
      .map(([, text]) => ({ path: `${path}.yaml`, text: text! }))
      .filter(({ text }) => /^actions:/m.test(text) && /^rules:/m.test(text)),
  );
  expect(policies.length).toBeGreaterThan(3);
  for (const policy of policies)
    expect((await loadPolicy({ bundle: [policy] })).diagnostics.map(formatDiagnostic)).toEqual([]);
});

test("the architecture page quotes the life of a request as it is in the source", () => {
  const quoted = /```ts\n(export async function decide[^]*?)```/.exec(read("docs/architecture.md"))?.[1];
  expect(read("src/decide/decide.ts")).toContain(quoted ?? "a quotation");
});
