import type { VNode } from "preact";
import { useEffect, useRef } from "preact/hooks";
import type { Approval } from "../../protocol/approval.js";
import type { JsonObject } from "../../protocol/json.js";
import type { Row } from "../live/steady-list.js";
import { Pill } from "../parts/notice.js";
import { Text } from "../parts/text.js";
import { TimeLeft } from "../parts/time.js";
import { approvalLink } from "../route.js";
import { useSession } from "../session.js";
import { type Standing, standingOf, STATUSES } from "./standing.js";

const PREVIEW_LENGTH = 100;

const NOTES: Record<Standing, string> = {
  may_approve: "",
  voted: "You approved",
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
  const { label, tone } =
    state === "gone" ? ({ label: "Gone", tone: "plain" } as const) : STATUSES[item.status];
  const pending = state === "open" && item.status === "pending";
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
        <span class="aside">{pending && NOTES[standingOf(me, item)]}</span>
        <span class="preview">
          <Text>{previewOf(item.args)}</Text>
        </span>
      </a>
    </li>
  );
}

function previewOf(args: JsonObject): string {
  const members = Object.entries(args).map(([name, value]) => `${name}: ${JSON.stringify(value)}`);
  return members.join(", ").slice(0, PREVIEW_LENGTH) || "no arguments";
}
