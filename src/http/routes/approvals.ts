import { Type } from "@sinclair/typebox";
import {
  Approval,
  ApprovalFilter,
  ApprovalPage,
  ApprovalState,
  Rejection,
  Remark,
} from "../../protocol/approval.js";
import { MAX_WAIT_MS } from "../../protocol/constants.js";
import { Closed } from "../../protocol/schema.js";
import type { Access } from "../access.js";
import { operation, PageQuery, pagingOf, type Route } from "../route.js";

const ApprovalOrState = Type.Union([Approval, ApprovalState]);

export const APPROVAL_ROUTES: Route[] = [
  operation(
    {
      name: "listApprovals",
      summary: "List or search approvals, by default those that last longest first",
      method: "GET",
      path: "/approvals",
      access: ["reviewer"],
      query: Closed({ ...ApprovalFilter.properties, ...PageQuery }),
      reply: ApprovalPage,
    },
    ({ approvals }, { query, principal }) => approvals.list(query, principal, pagingOf(query)),
  ),
  operation(
    {
      name: "getApproval",
      summary: "Show an approval. A caller sees only the status of its own",
      method: "GET",
      path: "/approvals/:id",
      access: ["reviewer", "caller"],
      query: Closed({
        waitMs: Type.Optional(
          Type.Integer({
            minimum: 0,
            description: `How long to wait while it is pending, up to ${MAX_WAIT_MS}.`,
          }),
        ),
      }),
      reply: ApprovalOrState,
    },
    ({ approvals, health }, { id, principal, query: { waitMs = 0 }, request }) =>
      approvals.watch(
        id,
        principal,
        Math.min(waitMs, MAX_WAIT_MS),
        () => health.isDraining() || !request.socket.writable,
      ),
  ),
  vote("approve", ["reviewer"], "Vote for a proposal. With its quorum, it becomes a grant"),
  vote("reject", ["reviewer"], "End a proposal, and deny its scope until it would have expired"),
  vote("revoke", ["reviewer"], "Take back a grant that has not been used up"),
  vote("cancel", ["caller", "admin"], "Withdraw a request of one's own"),
];

function vote(kind: "approve" | "reject" | "revoke" | "cancel", access: Access, summary: string): Route {
  const path = `/approvals/:id/${kind}`;
  const body = kind === "reject" ? Rejection : Remark;
  return operation(
    { name: `${kind}Approval`, summary, method: "POST", path, access, body, reply: ApprovalOrState },
    ({ approvals }, { id, principal, body: remark }) =>
      approvals.vote(id, { ...remark, vote: kind, by: principal }),
  );
}
