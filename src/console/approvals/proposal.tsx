import type { VNode } from "preact";
import { useMemo } from "preact/hooks";
import type { Approval } from "../../protocol/approval.js";
import { LAPSES } from "../../protocol/voter.js";
import { isRefused } from "../api.js";
import { usePoll } from "../live/poll.js";
import { useFocusOnMount } from "../parts/keys.js";
import { Facts, Section } from "../parts/layout.js";
import { Empty, Notice, Pill, type Tone, Unloaded } from "../parts/notice.js";
import { Code, Text } from "../parts/text.js";
import { Ago, TimeLeft } from "../parts/time.js";
import { hidesAnything, Value } from "../parts/value.js";
import { approvalLink } from "../route.js";
import { useSession } from "../session.js";
import { Arguments } from "./arguments.js";
import { Ballot } from "./ballot.js";
import type { Round } from "./round.js";
import { isOpen, STATUSES } from "./standing.js";
import { coversOtherArgs, Grant, Reasons, Votes } from "./terms.js";

const CONSEQUENCES: Record<Approval["consequence"], { label: string; tone: Tone }> = {
  irreversible: { label: "Cannot be undone", tone: "bad" },
  reversible: { label: "Can be undone", tone: "plain" },
  none: { label: "Changes nothing", tone: "plain" },
};

/** Past this many characters of names, a full-sized headline would push the arguments off a phone. */
const LONG_HEADLINE = 100;

interface Props {
  readonly id: string;
  readonly round: Round;
  readonly onVoted: () => void;
}

export function Proposal({ id, round, onVoted }: Props): VNode {
  const { api } = useSession();
  const { value, stale, refresh } = usePoll(id, () =>
    api.get<Approval>(`approvals/${id}`).catch((error: unknown) => {
      if (isRefused(error, 404)) return "unknown" as const;
      throw error;
    }),
  );
  function voted(approval: Approval): void {
    refresh(() => approval);
    onVoted();
  }
  return (
    <article class="proposal" aria-label="Request">
      <a class="back" href={approvalLink()}>
        ← Inbox
      </a>
      {value === undefined ? (
        <Unloaded stale={stale} />
      ) : value === "unknown" ? (
        <Empty title="There is no such request">
          A request is kept for a day after it ends. A service without Redis forgets it at a restart.
        </Empty>
      ) : (
        <>
          <Details approval={value} />
          <Ballot approval={value} stale={stale} round={round} onVoted={voted} />
        </>
      )}
    </article>
  );
}

function Details({ approval }: { approval: Approval }): VNode {
  const { subject, action, description, resource, session, args, caller } = approval;
  const [status, consequence] = [STATUSES[approval.status], CONSEQUENCES[approval.consequence]];
  const heading = useFocusOnMount<HTMLHeadingElement>();
  const target = resource?.id ? [resource.type, resource.id].filter(Boolean).join(" ") : "";
  const isLong = (subject.id + action + target).length > LONG_HEADLINE;
  return (
    <div class="page">
      <div class="sheet">
        <header>
          <p class="eyebrow">
            <Pill tone={status.tone}>{status.label}</Pill>
            {isOpen(approval) && <TimeLeft until={approval.expiresAt} />}
            <span>
              asked <Ago at={approval.createdAt} />
            </span>
          </p>
          <h1 ref={heading} tabIndex={-1} class={isLong ? "long" : undefined}>
            <Text>{subject.id}</Text> <span>wants to run</span> <Text>{action}</Text>
            {target && (
              <>
                {" "}
                <span>on</span> <Text>{target}</Text>
              </>
            )}
          </h1>
          <p class="lead">
            {description && <Text lines>{description}</Text>}{" "}
            <Pill tone={consequence.tone}>{consequence.label}</Pill>
          </p>
        </header>
        <Warnings approval={approval} />
        <Arguments args={args} />
        <Established approval={approval} />
        <div class="columns">
          <Reasons approval={approval} />
          <Grant approval={approval} />
        </div>
        <Votes approval={approval} />
        <Section title="Where it comes from">
          <Facts
            facts={{
              Subject: Object.keys(subject).length > 1 && <Value value={subject} />,
              Resource: resource && <Value value={resource} />,
              Credential: <Code>{caller}</Code>,
              Session: session && <Code>{session}</Code>,
              Approval: <Code>{approval.id}</Code>,
            }}
          />
        </Section>
      </div>
    </div>
  );
}

/** Kept apart from the arguments, because the caller could not make any of it up. */
function Established({ approval: { user, facts, createdAt } }: { approval: Approval }): VNode {
  return (
    <>
      {user && (
        <Section title="Verified by the service">
          <p>
            It is asked with the token of <Code>{user.id}</Code>.
          </p>
        </Section>
      )}
      {facts && (
        <Section title="Fetched by the service">
          <div class="card data">
            <Value value={facts} />
          </div>
          <p class="fine">
            As they were <Ago at={createdAt} />. They are fetched and judged again when the grant is used.
          </p>
        </Section>
      )}
    </>
  );
}

function Previous({ id, status, at, by }: NonNullable<Approval["previous"]>): VNode {
  const fate =
    status === "used" ? "was approved and used" : status === "expired" ? "expired" : `was ${status}`;
  return (
    <Notice tone={status === "expired" || status === "cancelled" ? "plain" : "wait"}>
      The same request {fate} {by && ["by ", <Text>{by}</Text>]} <Ago at={at} />.{" "}
      {status === "used" && "This is a request to run it again. "}
      <a href={approvalLink(id)}>See that one</a>
    </Notice>
  );
}

/** What could be missed further down. */
function Warnings({ approval }: { approval: Approval }): VNode {
  const { subject, user, action, resource, session, args, facts, voided, previous } = approval;
  const hides = useMemo(
    () => hidesAnything([subject, user, action, resource, session, args, facts]),
    [approval.createdAt],
  );
  return (
    <>
      {voided && (
        <Notice tone="wait">
          This had been approved. The grant is void because {LAPSES[voided.why]}, so it needs its votes again.
          {voided.why === "store_restarted" && " The action may have run just before that: check first."}
        </Notice>
      )}
      {previous && <Previous {...previous} />}
      {hides && (
        <Notice tone="wait">
          This request holds invisible or direction-changing characters. They are spelled out and highlighted.
        </Notice>
      )}
      {coversOtherArgs(approval) && (
        <Notice tone="wait">A grant also covers calls with other arguments than these.</Notice>
      )}
    </>
  );
}
