import { type Command, InvalidArgumentError, type Option } from "commander";
import { DEFAULT_PORT, NOTICE_TYPES } from "../../protocol/constants.js";
import { formatDuration } from "../../protocol/duration.js";
import { DEFAULT_BOUNDS } from "../../recording/files.js";
import type { Settings } from "../../server/settings.js";
import { DEFAULT_RETENTION, type Retention } from "../../state/retention.js";
import { commaList, duration, httpUrl, setting, toggle, userOptions, wholeNumber } from "../options.js";

const LOG_LEVELS = ["info", "warn", "error", "silent"];

function keep(name: keyof Retention, flag: string, what: string): Option {
  const preset = DEFAULT_RETENTION[name];
  return setting(`${flag} <duration>`, `how long to keep ${what}`)
    .argParser(duration)
    .default(preset, formatDuration(preset));
}

function noticeTypes(text: string, earlier: string[] = []): string[] {
  const types = commaList(text, earlier);
  if (types.every((type) => NOTICE_TYPES.some((known) => known === type))) return types;
  throw new InvalidArgumentError(`It must list some of ${NOTICE_TYPES.join(", ")}.`);
}

function optionGroups(): Record<string, Option[]> {
  return {
    Policies: [
      setting("--policies <dir|store>", "a folder to follow, or `store` for published versions").default(
        "policies",
      ),
      setting("--teams <file>", "more teams, each with its own policies and state"),
      setting("--floor <dir>", "the operator's baseline, which no bundle can lift"),
      setting("--check-hosts <hosts>", "hosts that a published bundle's checks and lookups may call")
        .argParser(commaList)
        .default([], "none"),
      setting("--check-env <names>", "variables that a published bundle's checks and lookups may read")
        .argParser(commaList)
        .default([], "none"),
    ],
    Listener: [
      setting("--host <address>", "the address to bind").default("127.0.0.1"),
      setting("--port <number>", "the port, or 0 for a free one")
        .argParser(wholeNumber(0, 65_535))
        .default(DEFAULT_PORT),
      setting("--tls-cert <file>", "serve HTTPS with this PEM certificate"),
      setting("--tls-key <file>", "the certificate's PEM key"),
      setting("--public-url <url>", "where others reach the service, for links").argParser(httpUrl),
      setting(
        "--max-in-flight <number>",
        "a ceiling on each team's calls at once, besides those on waiting and bytes",
      ).argParser(wholeNumber(1, 1_000_000)),
      setting("--drain-delay <duration>", "how long to keep serving, unready, after a stop signal")
        .argParser(duration)
        .default(0, "0s"),
      setting("--log-level <level>", "what to log on standard error").choices(LOG_LEVELS).default("info"),
    ],
    Credentials: [
      setting("--credentials <file>", "who may do what; without it or OIDC, only loopback is served"),
      setting("--oidc-issuer <url>", "also accept JWTs from this issuer"),
      setting("--oidc-audience <name>", "the audience that those must name"),
      setting("--oidc-client-id <id>", "let people sign in to the console by redirect, as this client"),
      setting("--oidc-scopes <scopes>", "what a sign-in asks for, besides openid").argParser(commaList),
      setting("--oidc-id-claim <claim>", "the claim that is a person's id (default: sub)"),
      setting("--oidc-role-map <file>", "the roles of each group that the roles claim lists"),
      setting(
        "--oidc-vote-lifetime <duration>",
        "how long a vote counts, if its token expires sooner",
      ).argParser(duration),
      setting("--oidc-roles-claim <claim>", "the claim that lists roles").default("roles"),
      setting("--oidc-subjects-claim <claim>", "the claim that lists the subjects a caller may speak for"),
      setting("--oidc-jwks-url <url>", "the issuer's keys, if it offers no discovery"),
    ],
    Permits: [
      setting(
        "--permit-key <file>",
        "an Ed25519 key in PKCS #8 PEM; repeat it to rotate, and the first signs",
      ).argParser((text, earlier?: string[]) => [...(earlier ?? []), ...text.split(",")]),
    ],
    Users: userOptions(),
    State: [
      setting("--redis <url>", "keep state in Redis; without it a restart forgets everything"),
      setting("--namespace <name>", "replicas with the same one share their state").default("default"),
      toggle("--ephemeral", "accept the memory store beyond loopback"),
      setting("--redis-epoch <text>", "change it after restoring keys, to void grants and sessions"),
      setting("--redis-username <name>", "the ACL user"),
      setting("--redis-password <password>", "better given as the variable"),
      toggle("--redis-tls", "connect with TLS"),
      setting("--redis-ca <file>", "the PEM authority to trust for Redis"),
      setting("--redis-sentinel-master <name>", "the URL lists Sentinels that watch this primary"),
      setting("--redis-sentinel-password <password>", "the Sentinels' own password"),
      toggle("--redis-cluster", "the URL lists nodes of a Cluster"),
    ],
    Retention: [
      keep("keepApprovals", "--keep-approvals", "an approval that was used, rejected, revoked or cancelled"),
      keep("keepRuns", "--keep-runs", "a settled run, whose key is a duplicate for as long"),
      keep("keepReceipts", "--keep-receipts", "what lets an allow be reported or given back"),
      keep("keepSessions", "--keep-sessions", "a session, from its last change"),
    ],
    "Trail and notices": [
      setting("--audit <dir|->", "the trail's folder, or - for standard output").default("./audit"),
      setting("--audit-file-mb <number>", "start a new file at this size")
        .argParser(wholeNumber(1, 65_536))
        .default(64),
      setting("--audit-keep-files <number>", "delete older files; without it, none is deleted").argParser(
        wholeNumber(1, 1_000_000),
      ),
      setting("--approval-webhook <url>", "post a signed notice of each new proposal").argParser(httpUrl),
      setting(
        "--approval-webhook-events <types>",
        `also post these: ${NOTICE_TYPES.slice(1).join(", ")}`,
      ).argParser(noticeTypes),
    ],
    Recording: [
      setting("--record <dir>", "keep each request and its facts, secrets masked, for `failshut replay`"),
      setting("--record-mb <number>", "delete the oldest records beyond this size")
        .argParser(wholeNumber(1, 1_000_000))
        .default(DEFAULT_BOUNDS.maxMb),
      setting("--keep-records <duration>", "delete records at this age")
        .argParser(duration)
        .default(DEFAULT_BOUNDS.keepMs, formatDuration(DEFAULT_BOUNDS.keepMs)),
    ],
  };
}

export const SECRETS = {
  FAILSHUT_ADMIN_TOKEN: "holds every role when there are no credentials (default: a new one, printed)",
  FAILSHUT_AUDIT_KEY: "keys the trail's hash chain",
  FAILSHUT_OIDC_CLIENT_SECRET: "the secret of --oidc-client-id, unless it is a public client",
  FAILSHUT_APPROVAL_WEBHOOK_SECRET: "signs notices (default: a new one, printed)",
};

const AFTER_HELP = `
Secrets, given only as variables:
${Object.entries(SECRETS)
  .map(([name, meaning]) => `  ${name.padEnd(34)}${meaning}\n`)
  .join("")}
Examples:
  failshut serve --policies policies/starter
  failshut serve --policies store --redis redis://127.0.0.1:6379 --credentials credentials.yaml --host 0.0.0.0`;

export function register(program: Command): void {
  const serve = program
    .command("serve")
    .description("Run the decision service.")
    .addHelpText("after", AFTER_HELP);
  for (const [heading, options] of Object.entries(optionGroups())) {
    for (const option of options) serve.addOption(option.helpGroup(`${heading}:`));
  }
  serve.action(async (flags: Settings, command: Command) => {
    const { runServer } = await import("../run-server.js");
    await runServer(flags, command);
  });
}
