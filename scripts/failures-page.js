import { FAILURES } from "../dist/decide/failures.js";

const INTRODUCTION = `<!-- Written by \`npm run generate\`, from src/decide/failures.ts and scripts/failures-page.js. -->

# What every failure does

No failure gives an allow that the rules did not. A reason code below means the outcome \`indeterminate\`, and the
[trail](audit.md) has the \`layer\`, the \`failure\` and its \`cause\`. A deny that is known without the failed check or
fact stays a deny. A test injects each row through HTTP.

The only ways to go on during an outage are [\`skipWhenUnavailable\`](checks.md#going-on-without-a-check), for one check
until a date, and the client's [\`fallback\`](client.md#degraded-mode), which does not run the action. The client
[adds its own reasons](client.md) for what the service never sees.

| layer | failure | reason | what happens |
| --- | --- | --- | --- |
`;

/** The text of `docs/failures.md`. */
export function failuresPage() {
  const rows = Object.entries(FAILURES).flatMap(([layer, row]) =>
    Object.entries(row)
      .filter(([, cell]) => !("impossible" in cell))
      .map(([mode, { code, when, unaffected }]) =>
        code ? [layer, mode, `\`${code}\``, when] : [layer, mode, "unchanged", unaffected],
      ),
  );
  return INTRODUCTION + rows.map((cells) => `| ${cells.join(" | ")} |\n`).join("");
}
