import { Budget, type Program, type Scope, toJson, Unknown } from "../cel/index.js";
import type { ArgumentSchema, CheckedArguments, Lookup } from "../policy/model.js";
import { fillTemplate, paramProblem } from "../policy/url-template.js";
import { canonicalJson } from "../protocol/digest.js";
import type { JsonObject } from "../protocol/json.js";
import { type Facts, type LookedUp, phaseOf, scopeOf, type ValidRequest } from "./scope.js";

/** The URL of each lookup that a request's rules read, or why it has none. */
export function urlsOf(request: ValidRequest, facts: Facts): [Lookup, string | Unknown][] {
  return phaseOf(request).layers.flatMap((layer) => {
    if (layer.lookups.length === 0) return [];
    const scope = scopeOf(layer, request, facts, new Budget());
    return layer.lookups.map((lookup): [Lookup, string | Unknown] => [lookup, urlOf(lookup, scope)]);
  });
}

function urlOf({ url, params }: Lookup, scope: Scope): string | Unknown {
  const texts = new Map<string, string>();
  for (const [name, program] of params) {
    const text = textOf(program, scope);
    if (text instanceof Unknown) return text;
    texts.set(name, text);
  }
  return fillTemplate(url, texts);
}

function textOf(param: Program, scope: Scope): string | Unknown {
  const value = param.run(scope);
  if (value instanceof Unknown) return value;
  const json = typeof value === "bigint" ? String(value) : toJson(value);
  if (json === undefined || typeof json === "object")
    return Unknown.failed("a param is not text, a number or a Boolean", param.source);
  const problem = paramProblem(String(json));
  return problem === undefined ? String(json) : Unknown.failed(problem, param.source);
}

/**
 * `facts` for another form of the request, or for another bundle. What was fetched holds only where the
 * same would be asked, so that a fact about one order never passes a call on another.
 */
export function factsFor(request: ValidRequest, facts: Facts): Facts {
  if (facts.lookups.size === 0) return facts;
  const lookups = new Map<string, LookedUp>();
  for (const [{ name, definition }, url] of urlsOf(request, facts)) {
    const earlier = facts.lookups.get(name);
    if (url instanceof Unknown) lookups.set(name, { status: "unasked", why: url });
    else if (
      earlier?.status !== "unasked" &&
      earlier?.url === url &&
      earlier.lookup.definition === definition
    )
      lookups.set(name, earlier);
  }
  return { ...facts, lookups };
}

/** `facts` as people may see them, with every `writeOnly` field masked. */
export function masked(facts: Facts): Facts {
  const lookups = [...facts.lookups].map(([name, result]): [string, LookedUp] => {
    if (result.status === "unasked" || result.status === "unavailable") return [name, result];
    return [name, { ...result, fact: maskedBy(result.lookup.schema, result.fact) }];
  });
  return { ...facts, lookups: new Map(lookups) };
}

/** Arguments or a fact, with every `writeOnly` value masked. */
export function maskedBy(schema: ArgumentSchema, checked: CheckedArguments): CheckedArguments {
  const json = schema.mask(checked.json);
  return canonicalJson(json) === canonicalJson(checked.json) ? checked : { valid: true, json, value: json };
}

/** By lookup, for those that have a value. Undefined if none has. */
export function fetchedIn({ lookups }: Facts): JsonObject | undefined {
  const fetched = [...lookups].flatMap(([name, result]) =>
    result.status === "fetched" || result.status === "cached" ? [[name, result.fact.json] as const] : [],
  );
  return fetched.length > 0 ? Object.fromEntries(fetched) : undefined;
}
