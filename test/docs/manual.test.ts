import { existsSync, readFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { expect, test } from "vitest";
import { generatedFiles } from "../../scripts/generated-files.js";
import { PAGES, proseOf } from "./blocks.js";

const read = (path: string) => readFileSync(path, "utf8");

const anchorsOf = (page: string) =>
  [...proseOf(page).matchAll(/^#+ (.*)/gm)].map(([, heading]) =>
    heading!
      .toLowerCase()
      .replace(/[^\w -]/g, "")
      .replaceAll(" ", "-"),
  );

test.each(Object.entries(generatedFiles()))("%s is what `npm run generate` writes", (path, text) => {
  expect(read(path)).toBe(text);
});

test("every link leads somewhere, and the README leads to every page", () => {
  const broken = PAGES.flatMap((page) =>
    [...proseOf(page).matchAll(/\]\((?!https?:)([^)#]*)(?:#([^)]*))?\)/g)].flatMap(([link, path, anchor]) => {
      const target = path ? join(dirname(page), path) : page;
      return existsSync(target) && (!anchor || anchorsOf(target).includes(anchor)) ? [] : [`${page} ${link}`];
    }),
  );
  expect(broken).toEqual([]);
  expect(PAGES.slice(1).filter((page) => !read("README.md").includes(`(${page})`))).toEqual([]);
});

test("the architecture page quotes the life of a request as it is in the source", () => {
  const quoted = /```ts\n(export async function decide[^]*?)```/.exec(read("docs/architecture.md"))?.[1];
  expect(read("src/decide/decide.ts")).toContain(quoted ?? "a quotation");
});
