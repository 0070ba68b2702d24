import type { VNode } from "preact";
import { useState } from "preact/hooks";
import type { Resolution, Run } from "../../protocol/run.js";
import { type Row, useSteadyList } from "../live/steady-list.js";
import { CommentField, Confirm } from "../parts/confirm.js";
import { Facts, Page } from "../parts/layout.js";
import { Empty, Pill, Unloaded } from "../parts/notice.js";
import { Code, Text } from "../parts/text.js";
import { Ago } from "../parts/time.js";
import { useSession } from "../session.js";

type Finding = Resolution["status"];

const oldestFirst = (a: Run, b: Run): number => a.startedAt.localeCompare(b.startedAt);

export function Runs(): VNode {
  const { api } = useSession();
  const list = useSteadyList<Run>({
    collection: "runs",
    status: "outcome_unknown",
    order: oldestFirst,
  });
  const disputed = useSteadyList<Run>({
    collection: "runs",
    only: { query: { disputed: "true" }, holds: (run) => run.dispute !== undefined },
    order: oldestFirst,
  });
  const [chosen, choose] = useState<{ run: Run; status: Finding }>();
  return (
    <Page
      title="Runs of unknown outcome"
      lead="These were allowed, and no one can tell whether they took effect. An irreversible one blocks the same request until you look in the target system and settle it."
    >
      {list.rows === undefined && <Unloaded stale={list.stale} />}
      {list.rows?.length === 0 && !list.more && !disputed.rows?.length && (
        <Empty title="No run is in doubt" />
      )}
      <ul class="stack">
        {list.rows?.map((row) => (
          <RunCard key={row.item.id} row={row} onSettle={(status) => choose({ run: row.item, status })} />
        ))}
      </ul>
      {list.more && <button onClick={list.showMore}>Show more</button>}
      {disputed.rows !== undefined && disputed.rows.length > 0 && (
        <section class="stack" aria-labelledby="disputed">
          <h2 id="disputed">Disputed runs</h2>
          <p>
            The caller has contradicted how these were settled. If one that was marked as failed did complete,
            it may have been repeated since.
          </p>
          <ul class="stack">
            {disputed.rows.map((row) => (
              <RunCard key={row.item.id} row={row} onSettle={(status) => choose({ run: row.item, status })} />
            ))}
          </ul>
          {disputed.more && <button onClick={disputed.showMore}>Show more</button>}
        </section>
      )}
      {chosen && (
        <Confirm
          title={
            <>
              Settle <Text>{chosen.run.action}</Text> as {chosen.status}?
            </>
          }
          verb={`Mark as ${chosen.status}`}
          onConfirm={(field) =>
            api
              .post(`runs/${chosen.run.id}/resolve`, { status: chosen.status, comment: field("comment") })
              .finally(() => {
                list.refresh();
                disputed.refresh();
              })
          }
          onClose={() => choose(undefined)}
        >
          <RunFacts run={chosen.run} />
          <p>After this, the same request can be made again under a new run key.</p>
          <CommentField />
        </Confirm>
      )}
    </Page>
  );
}

function RunCard({
  row: { item, state },
  onSettle,
}: {
  row: Row<Run>;
  onSettle: (as: Finding) => void;
}): VNode {
  return (
    <li class="card entry">
      <h2>
        <Text>{item.action}</Text>
      </h2>
      <RunFacts run={item} />
      <div class="buttons">
        {state === "open" ? (
          <>
            <button onClick={() => onSettle("failed")}>It failed…</button>
            <button onClick={() => onSettle("completed")}>It completed…</button>
          </>
        ) : state === "gone" ? (
          <Pill tone="plain">Gone</Pill>
        ) : (
          <Pill tone={item.status === "completed" ? "good" : "plain"}>
            {item.resolvedBy ? "Settled" : "Reported"} as {item.status}
          </Pill>
        )}
      </div>
    </li>
  );
}

function RunFacts({ run }: { run: Run }): VNode {
  const { subject, resource, startedAt, session, runKey, decision, dispute } = run;
  const target = [resource?.type, resource?.id].filter(Boolean).join(" ");
  return (
    <Facts
      facts={{
        Subject: <Text>{subject}</Text>,
        Resource: target && <Text>{target}</Text>,
        Started: <Ago at={startedAt} />,
        Settled: dispute && (
          <>
            as {run.status}, by <Text>{run.resolvedBy ?? run.caller}</Text>
          </>
        ),
        Reported: dispute && (
          <>
            as {dispute.status.replace("_", " ")}, <Ago at={dispute.at} />
          </>
        ),
        Session: session && <Code>{session}</Code>,
        "Run key": <Code>{runKey}</Code>,
        Decision: <Code>{decision}</Code>,
      }}
    />
  );
}
