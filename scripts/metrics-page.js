import { Registry } from "prom-client";
import { createObserver } from "../dist/client/observer.js";
import { Metrics } from "../dist/server/metrics/index.js";

const INTRODUCTION = `<!-- Written by \`npm run generate\`, from src/server/metrics and src/client/observer.ts. -->

# Metrics

\`GET /metrics\` needs the role \`monitor\`. Labels hold only fixed words and names from the policy, so callers cannot add series.
With [teams](teams.md), metrics about a policy or its state also have the label \`team\`. Every replica reads the same gauges
from the store, so take their \`max\`. Alert on \`failshut_outcomes_total\`, because \`rate\` misses the first count of other series.
Node's own \`process_*\` and \`nodejs_*\` metrics are served too.
`;

function section(heading, registry) {
  const own = registry.getMetricsAsArray().filter(({ name }) => name.startsWith("failshut_"));
  const entries = own.map(({ name, help, labelNames }) => {
    const labels = labelNames.filter((label) => label !== "team");
    return `- \`${name}${labels.length > 0 ? `{${labels}}` : ""}\`: ${help}\n`;
  });
  return `\n## ${heading}\n\n${entries.toSorted().join("")}`;
}

/** The text of `docs/metrics.md`. */
export function metricsPage() {
  const service = new Metrics();
  service.expose({ teams: () => [] });
  const client = new Registry();
  createObserver({ metrics: client });
  return INTRODUCTION + section("In the service", service.registry) + section("In the client", client);
}
