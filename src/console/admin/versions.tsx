import type { VNode } from "preact";
import { useState } from "preact/hooks";
import type { Replica, ShadowDifference, Version, VersionList } from "../../protocol/version.js";
import { usePoll } from "../live/poll.js";
import { Facts, Page, Section } from "../parts/layout.js";
import { Empty, Pill, type Tone, Unloaded } from "../parts/notice.js";
import { Code, counted, Text } from "../parts/text.js";
import { Ago } from "../parts/time.js";
import { useSession } from "../session.js";
import { OutcomePill } from "./outcome.js";
import { type Change, ConfirmChange, short } from "./version-change.js";
import { VersionFiles } from "./version-files.js";

export function Versions(): VNode {
  const { api } = useSession();
  const { value: list, stale, refresh } = usePoll("versions", () => api.get<VersionList>("policies"));
  const [change, propose] = useState<Change>();
  function close(): void {
    propose(undefined);
    refresh();
  }
  return (
    <Page
      title="Versions"
      lead="The policy that is enforced, and what a shadow version would decide differently."
    >
      {list && <Replicas replicas={list.replicas} />}
      {list === undefined ? (
        <Unloaded stale={stale} />
      ) : list.source === "files" ? (
        <FromFiles list={list} />
      ) : (
        <>
          {list.shadow && <Differences shadow={list.shadow} differences={list.shadowDifferences} />}
          <Section title="Published">
            {list.versions.length === 0 && (
              <Empty title="Nothing is published">
                Start with <code>failshut policy publish DIR</code>.
              </Empty>
            )}
            <ul class="stack">
              {list.versions.map((version) => (
                <VersionCard key={version.version} version={version} list={list} propose={propose} />
              ))}
            </ul>
          </Section>
          {change && <ConfirmChange change={change} onClose={close} />}
        </>
      )}
    </Page>
  );
}

const TONES: Record<Replica["status"], Tone> = {
  current: "good",
  behind: "wait",
  failed: "bad",
  silent: "plain",
};

function Replicas({ replicas }: { replicas: Replica[] | undefined }): VNode {
  return (
    <Section title="Replicas">
      <ul class="card lines">
        {replicas === undefined && <li>The store cannot be read, so they are not known.</li>}
        {replicas?.map(({ id, status, version, problem, seenAt }) => (
          <li key={id}>
            <strong>
              <Text>{id}</Text>
            </strong>
            <span>
              enforces {version ? <Code>{short(version)}</Code> : "nothing"}{" "}
              <Pill tone={TONES[status]}>{status}</Pill>
            </span>
            {status === "silent" && (
              <p class="fine">
                Last seen <Ago at={seenAt} />.
              </p>
            )}
            {problem && (
              <p class="value problem">
                <Text lines>{problem}</Text>
              </p>
            )}
          </li>
        ))}
      </ul>
    </Section>
  );
}

/** Chosen is not yet enforced: that is each replica's to say. */
function Enforcement({ replicas }: { replicas: Replica[] | undefined }): VNode {
  if (replicas === undefined) return <Pill tone="plain">Not known on every replica</Pill>;
  const heard = replicas.filter(({ status }) => status !== "silent");
  const some = (status: Replica["status"]): string | false => {
    const count = heard.filter((replica) => replica.status === status).length;
    return count > 0 && `${count} of ${counted(heard.length, "replica")}`;
  };
  if (some("failed")) return <Pill tone="bad">Failed to load on {some("failed")}</Pill>;
  if (some("behind")) return <Pill tone="wait">Not yet on {some("behind")}</Pill>;
  return <Pill tone="good">Active</Pill>;
}

function FromFiles({ list: { active, policyVersion, replicas } }: { list: VersionList }): VNode {
  return (
    <div class="card entry">
      <h2>
        Read from files <Enforcement replicas={replicas} />
      </h2>
      <p>
        The service reloads them when they change. Publishing, shadowing and rolling back need{" "}
        <code>--policies store</code>.
      </p>
      <Facts
        facts={{
          Bundle: active && <Code>{active}</Code>,
          "In replies": policyVersion && <Code>{policyVersion}</Code>,
        }}
      />
    </div>
  );
}

function Differences({ shadow, differences }: { shadow: string; differences: ShadowDifference[] }): VNode {
  return (
    <Section title={`Where the shadow ${short(shadow)} differs`}>
      <ul class="card lines">
        {differences.length === 0 && <li>No difference has been seen.</li>}
        {differences.map(({ action, active, shadow: would, count, lastDecision }) => (
          <li key={`${active} ${would} ${action}`}>
            <strong>
              <Text>{action}</Text>
            </strong>
            <span>
              <OutcomePill outcome={active} /> would be <OutcomePill outcome={would} />
            </span>
            <p class="fine">
              {counted(count, "time")}, last in decision <Code>{lastDecision}</Code>
            </p>
          </li>
        ))}
      </ul>
      <p class="fine">Counted on all replicas, against the version that is active now.</p>
    </Section>
  );
}

interface CardProps {
  readonly version: Version;
  readonly list: VersionList;
  readonly propose: (change: Change) => void;
}

function VersionCard({
  version: described,
  list: { active, shadow, previous, replicas },
  propose,
}: CardProps): VNode {
  const { version, comment, publishedAt, publishedBy, actions, rules } = described;
  const offer = (kind: Change["kind"], label: string): VNode => (
    <button onClick={() => propose({ kind, version, from: active })}>{label}…</button>
  );
  return (
    <li class="card entry">
      <h2>
        <span class="hash">{short(version)}</span> {version === active && <Enforcement replicas={replicas} />}
        {version === shadow && <Pill tone="wait">Shadow</Pill>}
      </h2>
      {comment && (
        <p>
          <Text lines>{comment}</Text>
        </p>
      )}
      <p class="fine">
        {counted(actions, "action")}, {counted(rules, "rule")}. Published <Ago at={publishedAt} /> by{" "}
        <Text>{publishedBy}</Text>.
      </p>
      <VersionFiles version={version} />
      {version !== active && (
        <div class="buttons">
          {version === shadow ? offer("unshadow", "Stop shadowing") : offer("shadow", "Shadow")}
          {version === previous ? offer("rollback", "Roll back") : offer("activate", "Activate")}
        </div>
      )}
    </li>
  );
}
