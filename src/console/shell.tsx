import type { VNode } from "preact";
import { useEffect } from "preact/hooks";
import { SECOND } from "../protocol/duration.js";
import type { Identity } from "../protocol/service.js";
import { Emergencies, useEmergencies } from "./admin/emergencies.js";
import { Playground } from "./admin/playground.js";
import { Runs } from "./admin/runs.js";
import { Versions } from "./admin/versions.js";
import { Inbox } from "./approvals/inbox.js";
import { useWaitingCount } from "./approvals/lists.js";
import { Connection } from "./live/connection.js";
import { forgetKept } from "./live/kept.js";
import { usePoll } from "./live/poll.js";
import { Brand } from "./parts/brand.js";
import { Empty, Unloaded } from "./parts/notice.js";
import { Text } from "./parts/text.js";
import { useRoute } from "./route.js";
import { holds, SessionContext, useSession } from "./session.js";
import { TeamPicker, teamsOf } from "./teams.js";

const ROLES_EVERY_MS = 5 * SECOND;

interface View {
  readonly name: string;
  readonly title: string;
  readonly badge?: string | undefined;
  readonly content: VNode;
}

/** Follows the person's roles, which may change while the tab is open. */
export function Shell(): VNode {
  const session = useSession();
  const { api } = session;
  const { value } = usePoll(
    "roles",
    async () => ({ teams: await teamsOf(api), me: await api.get<Identity>("whoami") }),
    ROLES_EVERY_MS,
  );
  return (
    <SessionContext value={{ ...session, ...value }}>
      <Views />
    </SessionContext>
  );
}

function Views(): VNode {
  const { me, signOut } = useSession();
  const route = useRoute();
  const [reviewer, admin] = [holds(me, "reviewer"), holds(me, "admin")];
  // These two are watched from every view, for their badges.
  const count = useWaitingCount(reviewer);
  const emergencies = useEmergencies();
  const declared = emergencies.value?.emergencies ?? [];

  const offered: (View | false)[] = [
    reviewer && {
      name: "approvals",
      title: "Approvals",
      badge: count,
      content: <Inbox id={route.id} />,
    },
    admin && { name: "runs", title: "Runs", content: <Runs /> },
    // While the list cannot be read, it is not known that none is theirs.
    (admin || declared.length > 0 || (emergencies.value === undefined && emergencies.stale)) && {
      name: "emergencies",
      title: "Emergencies",
      badge: declared.some(({ active }) => active) ? "On" : undefined,
      content: <Emergencies list={emergencies} />,
    },
    admin && { name: "versions", title: "Versions", content: <Versions /> },
    admin && { name: "playground", title: "Playground", content: <Playground /> },
  ];
  const views = offered.filter((view) => view !== false);
  const current = route.view === undefined ? views[0] : views.find(({ name }) => name === route.view);
  const title = `${count ? `(${count}) ` : ""}${current ? `${current.title} · ` : ""}failshut`;
  useEffect(() => void (document.title = title), [title]);

  function leave(): void {
    forgetKept();
    signOut();
  }

  return (
    <div class="shell">
      <header class="top">
        <Brand />
        <TeamPicker />
        <nav aria-label="Views">
          {views.map((view) => (
            <a key={view.name} href={`#/${view.name}`} aria-current={view === current ? "page" : undefined}>
              {view.title}
              {view.badge && <span class={`badge ${view.name}`}>{view.badge}</span>}
            </a>
          ))}
        </nav>
        <Connection />
        <span class="me">
          <Text>{me.id}</Text>
        </span>
        <button class="quiet" onClick={leave}>
          Sign out
        </button>
      </header>
      {current?.content ?? (
        <main>
          {emergencies.value === undefined ? (
            <Unloaded stale={emergencies.stale} />
          ) : (
            <Empty title="Nothing here for this credential">
              Approvals need the role <code>reviewer</code>. Runs, versions and the playground need{" "}
              <code>admin</code>.
            </Empty>
          )}
        </main>
      )}
    </div>
  );
}
