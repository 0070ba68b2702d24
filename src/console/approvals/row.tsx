import type { VNode } from "preact";
import { useEffect, useRef } from "preact/hooks";
import type { Approval } from "../../protocol/approval.js";
import type { Row } from "../live/steady-list.js";
import { Pill } from "../parts/notice.js";
import { previewOf } from "../parts/preview.js";
import { Text } from "../parts/text.js";
import { TimeLeft } from "../parts/time.js";
import { approvalLink } from "../route.js";
import { useSession } from "../session.js";
import { type Standing, standingOf, STATUSES } from "./standing.js";

const PREVIEW_LENGTH = 100;

const UNKNOWN = {
  missing: { label: "Checking…", tone: "plain" },
  gone: { label: "Gone", tone: "plain" },
} as const;

const NOTES: Record<Standing, string> = {
  may_approve: "",
  voted: "You approved",
  not_needed: "For others",
  party: "For others",
  not_asked: "For others",
  lacks_role: "For others",
};

export function InboxRow({ row: { item, state }, current }: { row: Row<Approval>; current: boolean }): VNode {
  const { me } = useSession();
  const link = useRef<HTMLAnchorElement>(null);
  useEffect(() => {
    if (current) link.current?.scrollIntoView({ block: "nearest" });
  }, [current]);
  const known = state === "open" || state === "left";
  const { label, tone } = known ? STATUSES[item.status] : UNKNOWN[state];
  const pending = known && item.status === "pending";
  return (
    <li>
      <a ref={link} class={`row ${state}`} href={approvalLink(item.id)} aria-current={current}>
        <strong>
          <Text>{item.action}</Text>
        </strong>
        <span class="aside">
          {pending ? <TimeLeft until={item.expiresAt} /> : <Pill tone={tone}>{label}</Pill>}
        </span>
        <span class="who">
          <Text>{item.subject.id}</Text>
        </span>
        <span class="aside">{pending && (NOTES[standingOf(me, item)] || historyOf(item))}</span>
        <span class="preview">
          <Text>{previewOf(item.args, PREVIEW_LENGTH)}</Text>
        </span>
      </a>
    </li>
  );
}

function historyOf({ voided, previous }: Approval): string | undefined {
  if (voided) return "Grant void";
  return previous && `${STATUSES[previous.status].label} before`;
}
