// Slips that someone could make in the encoding. As a loader, this puts the one that it is given into the build.

export const PLANTED = {
  "`>=` read as `>`": ["operators.js", "this.#compare(le, b, a)", "this.#compare(lt, b, a)"],
  "an unknown operand of `||` or `&&` ignored": [
    "expressions.js",
    "or(isDecided, not(any(operands.map(isNeither))))",
    "TRUE",
  ],
  "every number taken for an integer": [
    "any-value.js",
    'const term = part(kind, "Real");',
    'const term = part(kind, "Int");',
  ],
};

let planted;

export function initialize(name) {
  planted = PLANTED[name];
}

export async function load(url, context, next) {
  const loaded = await next(url, context);
  const [file, right, wrong] = planted;
  if (!url.endsWith(`/prove/encode/${file}`)) return loaded;
  const source = String(loaded.source);
  if (!source.includes(right)) throw new Error(`${file} no longer holds ${right}`);
  return { ...loaded, source: source.replace(right, () => wrong) };
}
