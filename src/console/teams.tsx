import type { VNode } from "preact";
import { DEFAULT_TEAM } from "../protocol/constants.js";
import type { TeamList } from "../protocol/service.js";
import type { Api } from "./api.js";
import { useSession } from "./session.js";

/** The service's own path, before any team's. */
const ROOT = location.pathname.replace(/(\/teams\/[^/]+)?\/console$/, "");

/** Whose console this page is, which is known before anyone signs in. */
export const TEAM = /\/teams\/([^/]+)\/console$/.exec(location.pathname)?.[1] ?? DEFAULT_TEAM;

export async function teamsOf(api: Api): Promise<string[]> {
  return (await api.get<TeamList>(`${location.origin}${ROOT}/teams`)).teams;
}

export function consoleOf(team: string): string {
  return `${location.origin}${ROOT}${team === DEFAULT_TEAM ? "" : `/teams/${encodeURIComponent(team)}`}/console`;
}

/** Says whose requests these are, and leads to the person's other teams. */
export function TeamPicker(): VNode | null {
  const { me, teams } = useSession();
  if (teams.every((team) => team === DEFAULT_TEAM)) return null;
  return (
    <select
      class="team"
      aria-label="Team"
      value={me.team}
      onChange={(event) => location.assign(consoleOf(event.currentTarget.value))}
    >
      {teams.map((team) => (
        <option key={team}>{team}</option>
      ))}
    </select>
  );
}
