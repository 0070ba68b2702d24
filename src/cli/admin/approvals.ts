import type { Approval, ApprovalState, Rejection, Requirement } from "../../protocol/approval.js";
import type { ApprovalStatus } from "../../protocol/constants.js";
import { formatDuration } from "../../protocol/duration.js";
import { LAPSES, whoIsAsked } from "../../protocol/voter.js";
import type { SearchFlags, ServerFlags } from "../options.js";
import { fromNow, jsonText, printFields, printLine, printTable } from "../output.js";
import { collect, operate } from "./connect.js";

const LONGEST_CELL = 60;

export type Vote = "approve" | "reject" | "revoke" | "cancel";

export interface ListFlags extends SearchFlags {
  readonly status: ApprovalStatus | "all";
  readonly mine?: boolean;
  readonly order?: "expiring";
}

export function list(flags: ListFlags): Promise<void> {
  const status = flags.status === "all" ? undefined : flags.status;
  const { action, subject, search: q, mine, order } = flags;
  return operate(
    flags,
    ({ approvals }) =>
      collect(flags.limit, (paging) =>
        approvals
          .list({ status, action, subject, q, mine, order, ...paging })
          .then((page) => [page.approvals, page]),
      ),
    (approvals) => {
      if (approvals.length === 0)
        return printLine(
          `There are no ${(action ?? subject ?? q ?? mine) ? "such " : ""}${status ? `${status} ` : ""}approvals.`,
        );
      printTable([["ID", "STATUS", "EXPIRES", "SUBJECT", "ACTION", "ARGS"], ...approvals.map(rowOf)]);
    },
  );
}

export function show(id: string, flags: ServerFlags): Promise<void> {
  return operate(flags, ({ approvals }) => approvals.get(id), printApproval);
}

export function vote(kind: Vote, id: string, flags: ServerFlags & Rejection): Promise<void> {
  return operate<Approval | ApprovalState>(
    flags,
    ({ approvals }) =>
      kind === "reject"
        ? approvals.reject(id, flags.comment, { message: flags.message })
        : approvals[kind](id, flags.comment),
    printApproval,
  );
}

function rowOf({ id, status, expiresAt, subject, action, args }: Approval): string[] {
  const members = Object.entries(args).map(([name, value]) => `${jsonText(name)}:${jsonText(value)}`);
  // What is cut should be the end of a long value, and not the short ones behind it.
  if (members.join().length > LONGEST_CELL) members.sort((a, b) => a.length - b.length);
  return [id, status, fromNow(expiresAt), cut(subject.id), action, cut(`{${members.join()}}`)];
}

function cut(text: string): string {
  return text.length > LONGEST_CELL ? `${text.slice(0, LONGEST_CELL)}… (cut)` : text;
}

function printApproval(approval: Approval | ApprovalState): void {
  const state = [
    ["approval", approval.id],
    ["status", approval.status],
    ["expires", fromNow(approval.expiresAt)],
  ] as const;
  if (!("action" in approval)) return printFields(state);
  const {
    subject,
    caller,
    action,
    description,
    consequence,
    resource,
    session,
    args,
    ended,
    voided,
    previous,
  } = approval;
  const signed = ({ by, at, comment }: Approval["votes"][number]): string =>
    `${by}, ${fromNow(at)}${comment ? `: ${comment}` : ""}`;
  printFields([
    ...state,
    ["voided", voided && `it had been approved, but ${LAPSES[voided.why]}`],
    [
      "before",
      previous && `the same request was ${previous.status} ${fromNow(previous.at)}, as ${previous.id}`,
    ],
    ["subject", jsonText(subject)],
    ["user", approval.user && `${approval.user.id} (verified by the service)`],
    ["caller", caller],
    [
      "action",
      `${action} (${consequence === "none" ? "no consequence" : consequence})${description ? `: ${description}` : ""}`,
    ],
    ["resource", resource && jsonText(resource)],
    ["session", session],
    ["args", jsonText(args)],
    ...Object.entries(approval.facts ?? {}).map(
      ([name, fact]) => ["fact", `${name}, fetched by the service: ${jsonText(fact)}`] as const,
    ),
    ...approval.requirements.map((requirement) => ["needs", describeRequirement(requirement)] as const),
    ["covers", describeGrant(approval)],
    ...approval.votes.map((vote) => ["approved by", signed(vote)] as const),
    ...(approval.lapsedVotes ?? []).map(
      (vote) => ["lapsed", `${signed(vote)} (${LAPSES[vote.why]})`] as const,
    ),
    [`${approval.status} by`, ended && signed(ended)],
    ["caller told", ended?.message],
  ]);
}

function describeRequirement(requirement: Requirement): string {
  const { rule, description, when, unsure, quorum, votes } = requirement;
  const who = whoIsAsked(requirement);
  const why = `${description ?? when ?? "always"}${unsure ? "; its condition could not be evaluated" : ""}`;
  return `${Math.min(votes, quorum)} of ${quorum} from ${who}, for ${rule} (${why})`;
}

function describeGrant({ requirements, uses, used, grantForMs }: Approval): string {
  const scope = requirements.flatMap((requirement) => requirement.scope ?? []);
  const equalities = scope
    .map(({ expression, value }) => `${expression} is ${jsonText(value)}`)
    .join(" and ");
  const anyArgs = equalities === "" ? "ANY args" : `ANY args where ${equalities}`;
  const what = requirements.every((requirement) => requirement.scope) ? anyArgs : "exactly these args";
  return `${what}, ${uses === 1 ? "once" : `${uses} times`}, within ${formatDuration(grantForMs)} of approval; used ${used}`;
}
