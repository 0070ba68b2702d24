// Small random policies, with a claim or an older version. Each reads two inputs, so that brute force can try them all.

/** `undefined` is an absent value. */
export const EDGES = [
  [undefined, null, true, false],
  [
    0,
    -0,
    1,
    2,
    -1,
    0.1,
    0.5,
    0.30000000000000004,
    100,
    100.00000000000001,
    2 ** 53 - 1,
    2 ** 53,
    1e308,
    -1e308,
  ],
  ["", "a", "ab", "ba", "A", "é😀", "1", "a@b.example"],
  [[], ["a"], ["a", "ab"], [1, "a"], [0.5, 2], [null], {}, { k: "a" }, { k: 1, a: true }],
].flat();

export const DAY = 86_400_000;

const PLACES = ["args.a", "args.b", "context.c", "subject.properties.d"];
const NUMBERS = [
  "0",
  "1",
  "2",
  "100",
  "-1",
  "0.0",
  "0.1",
  "0.5",
  "1.0",
  "100.0",
  "9007199254740992.0",
  "9007199254740993",
  "data.max",
];
const DOUBLES = ["0.0", "0.1", "0.2", "1.0", "2.0", "1e308"];
const TEXTS = ['""', '"a"', '"ab"', '"b"', '"é😀"', '"😀"'];
const ORDERS = ["<", "<=", ">", ">="];
const SCHEMAS = [
  ...Array.from({ length: 4 }, () => ({})),
  { type: "number" },
  { type: "integer" },
  { type: "string" },
  { type: "array" },
  { type: "number", minimum: 0, maximum: 100 },
  { type: "number", exclusiveMinimum: 0, default: 0.5 },
  { type: ["integer", "string", "null"], maxLength: 1 },
  { type: "string", minLength: 2, default: "ab" },
  { type: "string", pattern: "^a" },
  { enum: ["a", 1, null, []] },
  { anyOf: [{ type: "integer", minimum: 1 }, { type: "number", maximum: 0.5 }, { type: "string" }] },
  { oneOf: [{ type: ["number", "array"] }, { type: ["integer", "boolean"] }] },
  { not: { type: "string" } },
  { type: "array", items: { type: "string" }, maxItems: 1 },
  { type: ["array", "object"], minItems: 1, items: { type: "number" }, properties: { k: { default: "a" } } },
  { properties: { k: { type: "integer" } }, required: ["k"], additionalProperties: { type: "boolean" } },
];
const FACTS = {
  check: ["checks.c.found", "checks.c.score > 0.25", '"x" in checks.c.kinds'],
  emergency: ['emergency("stop")'],
  user: ['user.id == "a"', "has(user.claims.k)"],
  session: ['"seen" in session.labels', "session.counts.act >= 1"],
};

function generator(seed) {
  let state = Math.imul(seed + 1, 0x9e3779b1);
  return () => {
    state = (state + 0x6d2b79f5) | 0;
    let mixed = Math.imul(state ^ (state >>> 15), state | 1);
    mixed ^= mixed + Math.imul(mixed ^ (mixed >>> 7), mixed | 61);
    return ((mixed ^ (mixed >>> 14)) >>> 0) / 2 ** 32;
  };
}

/** `attempt` counts the cases for this seed that did not load, as when the types of a condition do not fit. */
export function randomCase(seed, attempt, today) {
  const random = generator(seed * 64 + attempt);
  const chance = (odds) => random() < odds;
  const pick = (choices) => choices[Math.floor(random() * choices.length)];
  const first = pick(PLACES);
  const places = [first, pick(PLACES.filter((place) => place !== first))];
  const fact = chance(0.25) ? pick(Object.keys(FACTS)) : undefined;
  const date = new Date(today + 10 * DAY).toISOString();
  let isDated = false;

  function atom() {
    if (fact && chance(0.3)) return pick(FACTS[fact]);
    const [x, y] = chance(0.65) ? places : places.toReversed();
    // Without `dyn`, most mixtures of types would be refused at load.
    const [a, b] = [`dyn(${x})`, `dyn(${y})`];
    const [order, equal, number, text] = [pick(ORDERS), pick(["==", "!="]), pick(NUMBERS), pick(TEXTS)];
    return pick([
      ...Array.from({ length: 4 }, () => `${a} ${order} ${number}`),
      `${a} ${equal} ${number}`,
      `${a} ${equal} ${text}`,
      `${a} ${equal} ${pick(["null", "true", "[]", '["a"]', '{"k": "a"}'])}`,
      `${a} ${pick([order, equal])} ${b}`,
      `has(${x})`,
      `has(${a}.k)`,
      a,
      `${a}.k ${equal} ${pick([text, number])}`,
      `${a}[${pick(["0", "1", b])}] ${equal} ${pick([text, number])}`,
      `${a} ${pick(["+", "-", "*", "/"])} ${pick([...DOUBLES, b])} ${order} ${pick([number, a])}`,
      `${pick([a, `int(${a})`])} ${pick(["+", "-", "*", "/", "%"])} ${pick(["0", "2", "-2", "9223372036854775807"])} ${pick([order, equal])} ${number}`,
      `${pick([`-${a}`, `double(${a})`])} ${order} ${number}`,
      `size(${a}) ${pick([order, equal])} ${pick(["0", "1", "2"])}`,
      `${a}.${pick(["startsWith", "endsWith", "contains"])}(${pick([text, text, text, b])})`,
      `${a} in ${pick(['["a", "ab"]', "[1, 0.5]", "data.names", "data.caps", b, `[${b}]`])}`,
      `${pick([text, number])} in ${a}`,
      `data.caps[${a}] ${order} ${pick([number, b])}`,
      `${a}.${pick(["all", "exists", "exists_one"])}(i, ${pick([`i ${order} ${number}`, `i ${equal} ${text}`, `i ${equal} ${b}`])})`,
      `size(${a}.filter(i, i ${equal} ${text})) ${order} 1`,
      `${a}.map(i, size(i)).exists(n, n ${order} 1)`,
      `data.names.${pick(["all", "exists"])}(name, ${a}.startsWith(name))`,
      `type(${a}) ${equal} ${pick(["string", "int", "double", "list"])}`,
      pick([
        `${a}.matches("^a")`,
        `${a}.lowerAscii() == "a"`,
        `emailDomain(${a}) == "b.example"`,
        `${a} + "b" == "ab"`,
      ]),
      `(${pick([`has(${x})`, `${b} == ${text}`])} ? ${a} : ${pick([number, text]).replace(/.+/, "dyn($&)")}) ${order} ${number}`,
    ]);
  }

  function condition(depth = 2) {
    if (depth === 0 || chance(0.5)) return chance(0.2) ? `!(${atom()})` : atom();
    return `(${condition(depth - 1)} ${pick(["&&", "||"])} ${condition(depth - 1)})`;
  }

  /** The same but for one word, where there is one to change. Claims near the truth find the most. */
  function varied(source) {
    const words = [
      ...source.matchAll(/ [<>]=? | [=!]= | && | \|\| |(?<= )(?:100|0\.5|[012])(?![\d.e])|"ab?"/g),
    ];
    if (words.length === 0) return `!(${source})`;
    const { 0: word, index } = pick(words);
    const kinds = [ORDERS, ["==", "!="], ["&&", "||"], ['"a"', '"ab"']];
    const other = pick(kinds.find((kind) => kind.includes(word.trim())) ?? ["0", "1", "2"]);
    return (
      source.slice(0, index) + word.replace(word.trim(), () => other) + source.slice(index + word.length)
    );
  }

  function restriction(index) {
    const effect = pick(["deny", "deny", "require_approval"]);
    const rule = { id: `rule-${index}`, effect, actions: ["act"], when: condition() };
    if (effect === "require_approval" && chance(0.3)) rule.onUnknown = "match";
    if (effect === "require_approval" && chance(0.15))
      rule.approval = { [pick(["by", "exclude", "scope"])]: [`dyn(${first})`] };
    if (chance(0.08)) [rule.enforceFrom, isDated] = [date, true];
    return rule;
  }

  const properties = { a: pick(SCHEMAS), b: pick(SCHEMAS) };
  const skips = chance(0.3) && {
    skipWhenUnavailable: { actions: ["act"], until: date, owner: "o", reason: "r" },
  };
  isDated ||= Boolean(skips) && fact === "check";
  const policy = {
    failshut: 1,
    data: { max: 100, names: ["a", "é"], caps: { a: 1, ab: 100 } },
    actions: {
      act: {
        consequence: "reversible",
        labels: ["seen"],
        args: { type: "object", properties, required: chance(0.3) ? ["a"] : [] },
      },
    },
    ...(fact === "check" && { checks: { c: { kind: "http", url: "http://127.0.0.1:9/", ...skips } } }),
    ...(fact === "emergency" && {
      emergencies: { stop: { roles: ["admin"], actions: ["act"], maxDuration: "1h" } },
    }),
    rules: [
      { id: "grant", effect: "allow", actions: ["act"], when: chance(0.5) ? "true" : condition() },
      ...Array.from({ length: pick([0, 1, 1, 1, 2]) }, (_, index) => restriction(index)),
    ],
    ...(chance(0.08) && {
      limits: [{ id: "cap", actions: ["act"], amount: `dyn(${first})`, max: 100, window: "1h" }],
    }),
  };
  const setting = { places, fact, isDated, policy };

  if (seed % 5 === 0) {
    const old = structuredClone(policy);
    const rule = pick(old.rules);
    if (chance(0.25)) old.actions.act.args.properties[pick(["a", "b"])] = pick(SCHEMAS);
    else rule.when = chance(0.7) ? varied(rule.when) : `${rule.when} ${pick(["&&", "||"])} ${atom()}`;
    return { ...setting, old };
  }
  const { when, effect } = pick(policy.rules);
  const near = chance(0.6) ? varied(when) : when;
  const pinned = places.map((place) => {
    const value = pick(EDGES);
    return value === undefined ? `!has(${place})` : `dyn(${place}) == ${literal(value)}`;
  });
  const claimed = pick([
    effect === "allow" ? `!(${near})` : near,
    `${near} && ${atom()}`,
    atom(),
    pinned[0],
    pinned[0],
  ]);
  return { ...setting, when: claimed, isMeantFalse: seed % 2 === 0, choice: pick([0, 1, 2, 3, 4, 5]) };
}

function literal(value) {
  return value === 2 ** 53 - 1 || value === 2 ** 53 ? `${value}.0` : JSON.stringify(value);
}
