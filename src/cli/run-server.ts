import { setFlagsFromString } from "node:v8";
import type { Command } from "commander";
import { newToken } from "../identity/index.js";
import type { Policy } from "../policy/index.js";
import { someOf } from "../policy/wording.js";
import { printable } from "../protocol/printable.js";
import { type Server, startServer } from "../server/server.js";
import { conflictIn, type Settings } from "../server/settings.js";
import { isFolder } from "../server/teams-file.js";
import { newWebhookSecret } from "../server/webhook.js";

/** Runs the service until a stop signal. */
export async function runServer(flags: Settings, command: Command): Promise<void> {
  const empty = Object.entries(flags).find(([, value]) => value === "")?.[0];
  // An unset shell variable must not quietly turn off a floor or the credentials.
  const conflict = empty ? `--${empty.replace(/[A-Z]/g, "-$&").toLowerCase()} is empty.` : conflictIn(flags);
  if (conflict) command.error(`error: ${conflict}`);

  const { env } = process;
  const open = flags.credentials === undefined && flags.oidcIssuer === undefined;
  const needsSecret =
    (flags.approvalWebhook ?? flags.teams) !== undefined && !env.FAILSHUT_APPROVAL_WEBHOOK_SECRET;
  const made = {
    adminToken: open && !env.FAILSHUT_ADMIN_TOKEN ? newToken() : undefined,
    webhookSecret: needsSecret ? newWebhookSecret() : undefined,
  };
  // Whoever has only teams need not make a policy for `default`, which then allows nothing until one is published.
  const onlyTeams =
    flags.teams !== undefined &&
    command.getOptionValueSource("policies") === "default" &&
    !(await isFolder(flags.policies));
  const settings = {
    ...flags,
    policies: onlyTeams ? "store" : flags.policies,
    adminToken: made.adminToken ?? env.FAILSHUT_ADMIN_TOKEN,
    approvalWebhookSecret: made.webhookSecret ?? env.FAILSHUT_APPROVAL_WEBHOOK_SECRET,
    oidcClientSecret: env.FAILSHUT_OIDC_CLIENT_SECRET,
    auditKey: env.FAILSHUT_AUDIT_KEY,
  };

  // Under load V8 would let the heap grow to four times what is live before collecting it.
  setFlagsFromString("--heap-growing-percent=50");
  const stopped = new Promise((resolve) => process.on("SIGTERM", resolve).on("SIGINT", resolve));
  const server = await startServer(settings);
  const output = flags.audit === "-" ? process.stderr : process.stdout;
  output.on("error", () => {}).write(banner(server, settings, { open, ...made }));
  await stopped;
  await server.close();
}

interface Access {
  readonly open: boolean;
  /** Secrets that were made for this start, and that no one would otherwise know. */
  readonly adminToken: string | undefined;
  readonly webhookSecret: string | undefined;
}

const STARTER_REQUEST = {
  subject: { id: "support-bot", properties: { roles: ["support"] } },
  action: "orders.lookup",
  args: { orderId: "o-1042" },
};

/** What a person who has just started the service needs in order to use it. */
function banner(
  { url, catalog, teams }: Server,
  settings: Settings,
  { open, adminToken, webhookSecret }: Access,
): string {
  const policy = catalog.policies.active;
  const lines = [
    `failshut is listening on ${url}`,
    policy
      ? `  policy  ${printable(settings.policies)}, version ${policy.version.slice(0, 12)}`
      : `  policy  none yet: ${settings.policies === "store" ? "`failshut policy publish DIR --activate`" : "the log says why"}`,
    `  state   ${settings.redis === undefined ? "in memory, which a restart forgets" : "in Redis"}`,
    `  trail   ${settings.audit === "-" ? "on standard output" : printable(settings.audit)}`,
    `  console ${url}/console`,
  ];
  if (settings.teams !== undefined) lines.push(`  teams   ${someOf(teams())}, each at ${url}/teams/NAME`);
  if (open && policy) {
    const body = `'${printable(JSON.stringify(sampleRequest(policy))).replaceAll("'", "'\\''")}'`;
    lines.push("", "Try it:", `  curl ${url}/decide -H 'Content-Type: application/json' -d ${body}`);
  }
  if (adminToken)
    lines.push("", "To review approvals, use this admin token:", `  export FAILSHUT_TOKEN=${adminToken}`);
  if (webhookSecret)
    lines.push("", "Notices are signed with this secret until the next start:", `  ${webhookSecret}`);
  return `${lines.join("\n")}\n\n`;
}

function sampleRequest({ actions }: Policy): object {
  if (actions.get(STARTER_REQUEST.action)?.args.check(STARTER_REQUEST.args).valid) return STARTER_REQUEST;
  const takingNone = [...actions.values()].find(({ args }) => args.check({}).valid);
  return { subject: { id: "me" }, action: takingNone?.name ?? [...actions.keys()][0] ?? "hello", args: {} };
}
