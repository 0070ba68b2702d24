import { stat } from "node:fs/promises";
import { dirname, resolve } from "node:path";
import { Type } from "@sinclair/typebox";
import { Keys, Named } from "../policy/format.js";
import { formatDiagnostic, isError, readDocuments } from "../policy/index.js";
import { DEFAULT_TEAM, isTeamName, NOTICE_TYPES, TEAM_NAME_RULE } from "../protocol/constants.js";
import { quoted } from "../protocol/printable.js";
import { OneOf } from "../protocol/schema.js";
import type { WebhookSettings } from "./webhook.js";

export interface TeamSettings extends WebhookSettings {
  /** A folder, or `store`. */
  readonly policies: string;
}

const MAX_TEAMS = 1000;
const MOST_PROBLEMS_SHOWN = 20;

const Team = Keys("a team", {
  policies: Type.String({ minLength: 1 }),
  approvalWebhook: Type.Optional(Type.String()),
  approvalWebhookEvents: Type.Optional(Type.Array(OneOf(NOTICE_TYPES))),
});
const TeamsFile = Keys("a teams file", { teams: Named(Team) });

/** The teams in a file, with their folders resolved. Rejects with every problem in it. */
export async function parseTeams(text: string, path: string): Promise<Map<string, TeamSettings>> {
  const { documents, report } = readDocuments({ path, text }, TeamsFile);
  const [document, another] = documents;
  another?.site.error("the file has several YAML documents", "put every team under one `teams`");

  const teams = new Map<string, TeamSettings>();
  for (const [name, team] of Object.entries(document?.value.teams ?? {})) {
    const { policies, approvalWebhook } = team;
    const site = (document as NonNullable<typeof document>).site.at("teams").at(name);
    const folder = policies === "store" ? undefined : resolve(dirname(path), policies);
    if (name === DEFAULT_TEAM)
      site.key.error("the team `default` is not listed here", "it takes --policies and --approval-webhook");
    else if (!isTeamName(name)) site.key.error(`${quoted(name)} cannot name a team`, `use ${TEAM_NAME_RULE}`);
    if (folder !== undefined && !(await isFolder(folder)))
      site
        .at("policies")
        .error(
          `there is no folder ${quoted(folder)}`,
          "make it first, or write `store` for published versions",
        );
    if (approvalWebhook !== undefined && !/^https?:$/.test(URL.parse(approvalWebhook)?.protocol ?? ""))
      site.at("approvalWebhook").error("this is not a URL that starts with http:// or https://");
    if (team.approvalWebhookEvents !== undefined && approvalWebhook === undefined)
      site.at("approvalWebhookEvents").key.error("the team has no `approvalWebhook` to send these to");
    if (teams.set(name, { ...team, policies: folder ?? policies }).size === MAX_TEAMS + 1)
      site.key.error(`there are more than ${MAX_TEAMS} teams`);
  }

  const errors = report.diagnostics().filter(isError).slice(0, MOST_PROBLEMS_SHOWN);
  // Without their lines, because a webhook's URL is often a secret.
  if (errors.length > 0)
    throw new Error(errors.map((error) => formatDiagnostic({ ...error, sourceLine: "" })).join("\n"));
  if (document === undefined) throw new Error(`${path} is empty. For no teams, write \`teams: {}\`.`);
  return teams;
}

export function isFolder(path: string): Promise<boolean> {
  return stat(path).then(
    (found) => found.isDirectory(),
    () => false,
  );
}
