import type { VNode } from "preact";
import { useState } from "preact/hooks";
import type { Resolution, Run } from "../../protocol/run.js";
import { useDraft } from "../live/draft.js";
import { type Row, type SteadyList, useSteadyList } from "../live/steady-list.js";
import { CommentField, Confirm } from "../parts/confirm.js";
import { shortened } from "../parts/fold.js";
import { Facts, Page } from "../parts/layout.js";
import { Empty, Pill, Unloaded } from "../parts/notice.js";
import { previewOf } from "../parts/preview.js";
import { ClearFilters, More, SearchFields, totalOf, useSearch } from "../parts/search.js";
import { Code, Text } from "../parts/text.js";
import { Ago, Exactly } from "../parts/time.js";
import { Value } from "../parts/value.js";
import { useSession } from "../session.js";

interface Finding {
  readonly run: Run;
  readonly status: Resolution["status"];
}

const oldestFirst = (a: Run, b: Run): number => a.startedAt.localeCompare(b.startedAt);

export function Runs(): VNode {
  const search = useSearch("runs");
  const unknown = useSteadyList<Run>({
    collection: "runs",
    query: { ...search.filters, status: "outcome_unknown" },
    holds: (run) => run.status === "outcome_unknown",
    order: oldestFirst,
  });
  const disputed = useSteadyList<Run>({
    collection: "runs",
    query: { ...search.filters, disputed: "true" },
    holds: (run) => run.dispute !== undefined,
    order: oldestFirst,
  });
  const [finding, find] = useState<Finding>();
  const stale = unknown.stale || disputed.stale;
  const none = [unknown, disputed].every(({ listing }) => !listing?.rows.length && !listing?.more);
  function close(): void {
    find(undefined);
    unknown.refresh();
    disputed.refresh();
  }
  return (
    <Page
      title="Runs of unknown outcome"
      lead="These were allowed, and no one can tell whether they took effect. An irreversible one blocks the same request until you look in the target system and settle it."
    >
      <div>
        <SearchFields search={search} />
        <p class="count">
          <span>
            {unknown.listing && `${totalOf(unknown.listing)} unknown`}
            {disputed.listing?.total ? `, ${totalOf(disputed.listing)} disputed` : ""}
          </span>
          {search.narrowed && <ClearFilters search={search} />}
        </p>
      </div>
      {none &&
        (stale || !unknown.listing || !disputed.listing ? (
          <Unloaded stale={stale} />
        ) : (
          <Empty title={search.narrowed ? "Nothing matches" : "No run is in doubt"} />
        ))}
      <Cards list={unknown} onFind={find} />
      {(disputed.listing?.more || Boolean(disputed.listing?.rows.length)) && (
        <section class="stack" aria-labelledby="disputed">
          <h2 id="disputed">Disputed runs</h2>
          <p>
            The caller has contradicted how these were settled. If one that was marked as failed did complete,
            it may have been repeated since.
          </p>
          <Cards list={disputed} onFind={find} />
        </section>
      )}
      {finding && <Settle {...finding} onClose={close} />}
    </Page>
  );
}

function Cards({ list, onFind }: { list: SteadyList<Run>; onFind: (finding: Finding) => void }): VNode {
  return (
    <>
      <ul class="stack">
        {list.listing?.rows.map((row) => (
          <RunCard key={row.item.id} row={row} onFind={onFind} />
        ))}
      </ul>
      <More list={list} />
    </>
  );
}

function RunCard({
  row: { item: run, state },
  onFind,
}: {
  row: Row<Run>;
  onFind: (finding: Finding) => void;
}): VNode {
  return (
    <li class="card entry">
      <h2>
        <Text>{run.action}</Text>
      </h2>
      <RunFacts run={run} />
      <div class="buttons">
        {state === "open" ? (
          <>
            <button onClick={() => onFind({ run, status: "failed" })}>It failed…</button>
            <button onClick={() => onFind({ run, status: "completed" })}>It completed…</button>
          </>
        ) : state === "left" ? (
          <Pill tone={run.status === "completed" ? "good" : "plain"}>
            {run.resolvedBy ? "Settled" : "Reported"} as {run.status}
          </Pill>
        ) : (
          <Pill tone="plain">{state === "gone" ? "Gone" : "Checking…"}</Pill>
        )}
      </div>
    </li>
  );
}

function Settle({ run, status, onClose }: Finding & { onClose: () => void }): VNode {
  const { api } = useSession();
  const path = `runs/${run.id}/resolve`;
  const [comment, setComment] = useDraft(path, "");
  const which = run.fields ? previewOf(run.fields, 30) : shortened(run.runKey, 30);
  return (
    <Confirm
      order={{ id: path, label: `Settle ${run.action} for ${run.subject} (${which}) as ${status}` }}
      verb={`Mark as ${status}`}
      onConfirm={() =>
        api.post(path, { status, comment: comment.trim() || undefined }).then(() => setComment(""))
      }
      onClose={onClose}
    >
      <RunFacts run={run} />
      <p>After this, the same request can be made again under a new run key.</p>
      <CommentField text={comment} onEdit={setComment} />
    </Confirm>
  );
}

function RunFacts({ run }: { run: Run }): VNode {
  const { fields, subject, caller, resource, startedAt, session, runKey, decision } = run;
  const { status, settledAt, resolvedBy, comment, dispute } = run;
  const target = [resource?.type, resource?.id].filter(Boolean).join(" ");
  return (
    <Facts
      facts={{
        Arguments: fields && <Value value={fields} />,
        Subject: <Text>{subject}</Text>,
        Resource: target && <Text>{target}</Text>,
        Started: (
          <>
            <Exactly at={startedAt} />, <Ago at={startedAt} />
          </>
        ),
        Settled: (status === "completed" || status === "failed") && (
          <>
            as {status}, by <Text>{resolvedBy ?? caller}</Text>
            {settledAt && [", ", <Exactly at={settledAt} />]}
          </>
        ),
        Because: comment && <Text lines>{comment}</Text>,
        Reported: dispute && (
          <>
            as {dispute.status.replace("_", " ")}, <Exactly at={dispute.at} />
          </>
        ),
        Credential: <Code>{caller}</Code>,
        Session: session && <Code>{session}</Code>,
        "Run key": <Code>{runKey}</Code>,
        Decision: <Code>{decision}</Code>,
      }}
    />
  );
}
