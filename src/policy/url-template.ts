// A lookup's URL: where its placeholders may stand, and how they are filled.

const PLACEHOLDER = /\{([A-Za-z_]\w*)\}/g;
const ORIGIN = /^https?:\/\/[^/?#{}]+(?=[/?]|$)/i;
const DOT_SEGMENT = /(?:^|[/\\])\.{1,2}(?:[/\\]|$)/;
const MAX_PARAM_LENGTH = 1024;

export function placeholdersIn(template: string): string[] {
  return Array.from(template.matchAll(PLACEHOLDER), ([written]) => written.slice(1, -1));
}

/** Why an http or https URL cannot be filled safely, if it cannot. */
export function templateProblem(template: string): { message: string; help: string } | undefined {
  if (template.includes("#"))
    return { message: "`url` may not hold `#`", help: "write `%23`, if it is meant" };
  if (!ORIGIN.test(template))
    return { message: "a lookup's host and port are fixed", help: "put placeholders after the first `/`" };
  const filled = template.replace(PLACEHOLDER, "_");
  if (/[{}]/.test(filled))
    return { message: "`url` has a brace that is no placeholder", help: "write one as `{name}`" };
  // Or a param could finish an escape, and make a dot of it.
  if (/%(?![\da-f]{2})/i.test(filled))
    return { message: "`url` has a `%` without two hex digits", help: "write `%25`, if it is meant" };
  const [path = ""] = filled.replace(ORIGIN, "").split("?");
  if (DOT_SEGMENT.test(path.replace(/%2e/gi, ".")))
    return { message: "`url` has `.` or `..` in its path", help: "write the path that is meant" };
  return undefined;
}

/** Why a param's text may not go into a URL, if it may not. Nothing of the text is quoted. */
export function paramProblem(text: string): string | undefined {
  if (text === "") return "a param is empty";
  if (text.length > MAX_PARAM_LENGTH) return `a param is longer than ${MAX_PARAM_LENGTH} characters`;
  // Also beside a slash, because some proxies decode `%2F` before they resolve a path.
  if (DOT_SEGMENT.test(text)) return "a param holds `.` or `..` as a step of a path";
  return text.isWellFormed() ? undefined : "a param is not well-formed text";
}

/** Only for a template and params that have no problem. */
export function fillTemplate(template: string, params: ReadonlyMap<string, string>): string {
  return template.replace(PLACEHOLDER, (_written, name: string) => {
    const text = params.get(name);
    if (text === undefined) throw new Error("A placeholder has no param.");
    return encodeURIComponent(text);
  });
}
