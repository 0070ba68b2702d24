import type { VNode } from "preact";
import { useRef } from "preact/hooks";
import type { Approval, Requirement } from "../../protocol/approval.js";
import { whoIsAsked } from "../../protocol/voter.js";
import { useDraft } from "../live/draft.js";
import { send, useProgress } from "../live/outbox.js";
import { useArmed } from "../parts/armed.js";
import { useKeys } from "../parts/keys.js";
import { previewOf } from "../parts/preview.js";
import { counted, Prose } from "../parts/text.js";
import { useSession } from "../session.js";
import { Onward, type Round } from "./round.js";
import { isMet, isOpen, type Standing, standingOf, STATUSES } from "./standing.js";

const VOTES = {
  approve: { label: "Approve", shortcut: "a", style: "primary" },
  reject: { label: "Reject", shortcut: "r", style: "danger" },
  revoke: { label: "Revoke", shortcut: "r", style: "danger" },
};
type Vote = keyof typeof VOTES;

interface Props {
  readonly approval: Approval;
  readonly stale: boolean;
  readonly round: Round;
  readonly onVoted: (approval: Approval) => void;
}

/** The last place holds Approve or nothing that can be pressed, so no other click can turn into an approval. */
export function Ballot({ approval, stale, round, onVoted }: Props): VNode {
  const { api, me } = useSession();
  const path = `approvals/${approval.id}`;
  const [comment, setComment] = useDraft(`${path} comment`, "");
  const [message, setMessage] = useDraft(`${path} message`, "");
  const stop = approval.status === "approved" ? "revoke" : "reject";
  const stopping = useProgress(`${path}/${stop}`).sending;
  const approving = useProgress(`${path}/approve`).sending;
  const armed = useArmed();
  const bar = useRef<HTMLElement>(null);
  const standing = standingOf(me, approval);
  const mayStop = isOpen(approval) && standing !== "lacks_role";
  const mayApprove = approval.status === "pending" && standing === "may_approve";
  const summary = summaryOf(approval, standing);

  // A key only moves to a button. Enter presses it, so typing into the wrong window approves nothing.
  const focus = (selector: string) => () => bar.current?.querySelector<HTMLElement>(selector)?.focus();
  useKeys({ a: focus(".primary"), r: focus(".danger"), c: focus(".comment"), m: focus(".message") });

  function cast(vote: Vote): void {
    const label = `${VOTES[vote].label} ${approval.action} for ${approval.subject.id} (${previewOf(approval.args, 60)})`;
    const body = {
      comment: comment.trim() || undefined,
      message: (vote === "reject" && message.trim()) || undefined,
    };
    send({ id: `${path}/${vote}`, label }, async () => {
      onVoted(await api.post<Approval>(`${path}/${vote}`, body));
      setComment("");
      setMessage("");
    });
  }

  function button(vote: Vote, sending: boolean, ready: boolean): VNode {
    const { label, shortcut, style } = VOTES[vote];
    // Reject and Revoke are one button, which keeps the focus if someone else approves first.
    return (
      <button
        key={style}
        class={style}
        aria-disabled={!ready || sending}
        aria-keyshortcuts={shortcut}
        onClick={() => ready && cast(vote)}
      >
        {sending ? "Sending…" : label} <kbd aria-hidden>{shortcut}</kbd>
        <kbd class="then" aria-hidden>
          Enter
        </kbd>
      </button>
    );
  }

  return (
    <footer ref={bar} class="ballot">
      <div class="sheet">
        <div class="summary">
          <p role="status">{summary && <Prose>{summary}</Prose>}</p>
          <Onward round={round} label={mayApprove ? "Skip" : "Next request"} />
        </div>
        {mayStop && (
          <div class="remarks">
            {stop === "reject" && (
              <Remark name="message" label="Tell the agent why not" text={message} onEdit={setMessage} />
            )}
            <Remark name="comment" label="Private comment" text={comment} onEdit={setComment} />
          </div>
        )}
        {/* Stopping is always worth a try. Approving waits until the page is live again. */}
        {mayStop && button(stop, stopping, armed)}
        {mayApprove ? (
          button("approve", approving, armed && !stale && !stopping)
        ) : (
          <span class={`result ${STATUSES[approval.status].tone}`}>{STATUSES[approval.status].label}</span>
        )}
      </div>
    </footer>
  );
}

interface RemarkProps {
  readonly name: string;
  readonly label: string;
  readonly text: string;
  readonly onEdit: (text: string) => void;
}

function Remark({ name, label, text, onEdit }: RemarkProps): VNode {
  return (
    <input
      class={name}
      aria-label={label}
      placeholder={label}
      maxLength={2000}
      autocomplete="off"
      value={text}
      onInput={(event) => onEdit(event.currentTarget.value)}
      onKeyDown={(event) => event.key === "Escape" && event.currentTarget.blur()}
    />
  );
}

function summaryOf(approval: Approval, standing: Standing): string | undefined {
  const by = approval.ended ? ` by \`${approval.ended.by}\`` : "";
  switch (approval.status) {
    case "pending":
      return whyNotMine(approval, standing);
    case "approved":
      return "Approved. It may run when the caller asks again.";
    case "used":
      return "Approved, and the caller has used the grant.";
    case "rejected":
    case "revoked":
    case "cancelled":
      return `${STATUSES[approval.status].label}${by}.`;
    case "expired":
      return "Its time ran out.";
  }
}

function whyNotMine({ requirements }: Approval, standing: Standing): string | undefined {
  const needs = new Intl.ListFormat("en").format(requirements.filter((each) => !isMet(each)).map(needOf));
  switch (standing) {
    case "may_approve":
      return undefined;
    case "voted":
      return `You approved. It still needs ${needs}.`;
    case "not_needed":
    case "lacks_role":
      return `This needs ${needs}.`;
    case "party":
      return "You are a party to this request, so someone else must approve it.";
    case "not_asked":
      return "This request names who must approve it, and you are not among them.";
  }
}

function needOf(requirement: Requirement): string {
  const { quorum, votes } = requirement;
  const who = whoIsAsked(requirement, (name) => `\`${name}\``);
  return `${counted(quorum - votes, votes > 0 ? "more vote" : "vote")} from ${who}`;
}
