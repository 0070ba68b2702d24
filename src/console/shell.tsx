import type { VNode } from "preact";
import { useEffect, useState } from "preact/hooks";
import { Emergencies, useEmergencies } from "./admin/emergencies.js";
import { Playground, SAMPLE_REQUEST } from "./admin/playground.js";
import { Runs } from "./admin/runs.js";
import { Versions } from "./admin/versions.js";
import { Inbox } from "./approvals/inbox.js";
import { useApprovals } from "./approvals/lists.js";
import { Connection } from "./live/connection.js";
import { Brand } from "./parts/brand.js";
import { Empty } from "./parts/notice.js";
import { Text } from "./parts/text.js";
import { useRoute } from "./route.js";
import { holds, useSession } from "./session.js";
import { TeamPicker } from "./teams.js";

interface View {
  readonly name: string;
  readonly title: string;
  readonly badge?: string | undefined;
  readonly content: VNode;
}

export function Shell(): VNode {
  const { me, signOut } = useSession();
  const route = useRoute();
  const [reviewer, admin] = [holds(me, "reviewer"), holds(me, "admin")];
  // These two are watched from every view, for their badges.
  const waiting = useApprovals(reviewer ? "pending" : undefined);
  const emergencies = useEmergencies();
  const [draft, setDraft] = useState(SAMPLE_REQUEST);
  const count = waiting.open.length > 0 ? `${waiting.open.length}${waiting.more ? "+" : ""}` : undefined;
  const declared = emergencies.value?.emergencies ?? [];

  const offered: (View | false)[] = [
    reviewer && {
      name: "approvals",
      title: "Approvals",
      badge: count,
      content: <Inbox waiting={waiting} id={route.id} />,
    },
    admin && { name: "runs", title: "Runs", content: <Runs /> },
    (admin || declared.length > 0) && {
      name: "emergencies",
      title: "Emergencies",
      badge: declared.some(({ active }) => active) ? "On" : undefined,
      content: <Emergencies list={emergencies} />,
    },
    admin && { name: "versions", title: "Versions", content: <Versions /> },
    admin && {
      name: "playground",
      title: "Playground",
      content: <Playground text={draft} onEdit={setDraft} />,
    },
  ];
  const views = offered.filter((view) => view !== false);
  const current = route.view === undefined ? views[0] : views.find(({ name }) => name === route.view);
  const title = `${count ? `(${count}) ` : ""}${current ? `${current.title} · ` : ""}failshut`;
  useEffect(() => void (document.title = title), [title]);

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
        <button class="quiet" onClick={signOut}>
          Sign out
        </button>
      </header>
      {current?.content ?? (
        <main>
          <Empty title="Nothing here for this credential">
            Approvals need the role <code>reviewer</code>. Runs, versions and the playground need{" "}
            <code>admin</code>.
          </Empty>
        </main>
      )}
    </div>
  );
}
