import type { VNode } from "preact";
import { useRef, useState } from "preact/hooks";
import type { Approval } from "../../protocol/approval.js";
import { useSender } from "../live/send.js";
import { useArmed } from "../parts/armed.js";
import { useKeys } from "../parts/keys.js";
import { Prose } from "../parts/text.js";
import { approvalLink } from "../route.js";
import { useSession } from "../session.js";
import { isOpen, type Standing, standingOf, STATUSES } from "./standing.js";

type Vote = "approve" | "reject" | "revoke";

interface Props {
  readonly approval: Approval;
  readonly stale: boolean;
  readonly next: string | undefined;
  readonly onVoted: (approval: Approval) => void;
}

/** The last place holds Approve or nothing that can be pressed, so no other click can turn into an approval. */
export function Ballot({ approval, stale, next, onVoted }: Props): VNode {
  const { api, me } = useSession();
  const [comment, setComment] = useState("");
  const { busy, problem: lastProblem, send } = useSender();
  // Once the proposal has moved on, its state says more than what went wrong before.
  const progress = `${approval.status} ${approval.votes.length}`;
  const [triedAt, setTriedAt] = useState(progress);
  const problem = triedAt === progress ? lastProblem : undefined;
  const armed = useArmed();
  const bar = useRef<HTMLElement>(null);
  const standing = standingOf(me, approval);
  const mayStop = isOpen(approval) && standing !== "lacks_role";
  const mayApprove = approval.status === "pending" && standing === "may_approve";
  const stop = approval.status === "approved" ? "revoke" : "reject";
  const message = problem ?? summaryOf(approval, standing);

  // A key only moves to a button. Enter presses it, so typing into the wrong window approves nothing.
  const focus = (selector: string) => () => bar.current?.querySelector<HTMLElement>(selector)?.focus();
  useKeys({ a: focus(".primary"), r: focus(".danger"), c: focus("input") });

  function button(vote: Vote, label: string, shortcut: string): VNode {
    // Stopping is always worth a try. Approving waits until the page is live again.
    const ready = armed && !busy && !(stale && vote === "approve");
    async function cast(): Promise<void> {
      setTriedAt(progress);
      const body = { comment: comment.trim() || undefined };
      onVoted(await api.post<Approval>(`approvals/${approval.id}/${vote}`, body));
      setComment("");
    }
    return (
      <button
        key={vote}
        class={vote === "approve" ? "primary" : "danger"}
        aria-disabled={!ready}
        aria-keyshortcuts={shortcut}
        onClick={() => ready && send(cast)}
      >
        {label} <kbd aria-hidden>{shortcut}</kbd>
        <kbd class="then" aria-hidden>
          Enter
        </kbd>
      </button>
    );
  }

  return (
    <footer ref={bar} class="ballot">
      <div class="sheet">
        <div class={problem ? "summary problem" : "summary"}>
          <p role="status">{message && <Prose>{message}</Prose>}</p>
          {!mayApprove && next && (
            <a href={approvalLink(next)} aria-keyshortcuts="n">
              Next request <kbd aria-hidden>n</kbd>
            </a>
          )}
        </div>
        {mayStop && (
          <input
            aria-label="Comment"
            placeholder="Comment (optional)"
            maxLength={2000}
            autocomplete="off"
            value={comment}
            onInput={(event) => setComment(event.currentTarget.value)}
            onKeyDown={(event) => event.key === "Escape" && event.currentTarget.blur()}
          />
        )}
        {mayStop && button(stop, stop === "revoke" ? "Revoke" : "Reject", "r")}
        {mayApprove ? (
          button("approve", "Approve", "a")
        ) : (
          <span class={`result ${STATUSES[approval.status].tone}`}>{STATUSES[approval.status].label}</span>
        )}
      </div>
    </footer>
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
  switch (standing) {
    case "may_approve":
      return undefined;
    case "voted":
      return "You approved. It still needs someone else’s vote.";
    case "party":
      return "You are a party to this request, so someone else must approve it.";
    case "not_asked":
      return "This request names who must approve it, and you are not among them.";
    case "lacks_role": {
      const roles = new Set(requirements.flatMap((requirement) => requirement.roles));
      return `This needs the role ${[...roles].map((role) => `\`${role}\``).join(" or ")}.`;
    }
  }
}
