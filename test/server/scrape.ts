import { type Behaviour, answers } from "../support/check-service.js";

/** Every series of an exposition, by its name and labels as they are written, without the prefix. */
export function seriesIn(text: string) {
  const lines = text.split("\n").filter((line) => line.startsWith("failshut_"));
  const pairs = lines.map((line) => /^failshut_(.+) (\S+)$/.exec(line)!);
  return Object.fromEntries(pairs.map(([, series, value]) => [series!, Number(value)]));
}

export async function scrape(
  service: { get: (path: string, options?: object) => Promise<any> },
  as?: string,
) {
  const { status, text } = await service.get("/metrics", { as });
  if (status !== 200) throw new Error(`The scrape got ${status}.`);
  return seriesIn(text);
}

export const broken: Behaviour = answers({}, 500);

/** A policy with one of everything that has a metric. */
export const shop = (checkUrl: string) => `
failshut: 1
actions:
  lookup: {consequence: none}
  search: {consequence: none, args: {type: object, properties: {query: {type: string}}}}
  refund: {args: {type: object, required: [amount], properties: {amount: {type: number}}}}
  ping: {consequence: reversible}
checks:
  relevance:
    kind: http
    url: ${checkUrl}
    timeout: 10s
    skipWhenUnavailable: {actions: [search], until: 2099-01-01, owner: web-team, reason: ranking only}
facts:
  stock: {url: "${checkUrl}", timeout: 10s, schema: {required: [left], properties: {left: {type: integer}}}}
emergencies:
  freeze: {roles: [oncall], actions: [refund], maxDuration: 1h}
rules:
  - {id: all, effect: allow, actions: ["*"]}
  - {id: off-topic, effect: deny, actions: [search], when: checks.relevance.score < 0.2}
  - {id: sold-out, effect: deny, actions: [refund], when: args.amount > 9000 && facts.stock.left == 0}
  - {id: frozen, effect: deny, actions: [refund], when: emergency("freeze")}
  - {id: large, effect: require_approval, actions: [refund], when: args.amount > 100}
limits:
  - {id: pings, actions: [ping], per: subject.id, max: 2, window: 1h}
`;
