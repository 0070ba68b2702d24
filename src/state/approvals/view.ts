import type { Approval, Lapse } from "../../protocol/approval.js";
import { timestamp } from "../../protocol/timestamp.js";
import type { Moment } from "../store/store.js";
import { type ApprovalRecord, endsAt, rejectedUntil, type Standing, type Vote } from "./record.js";
import { countsFor, type Roster, rulesAsking, standingOfVote, statusOf } from "./status.js";

/** An approval as reviewers see it. */
export function viewOf(record: ApprovalRecord, moment: Moment, roster: Roster): Approval {
  const { id, terms, ended, grant } = record;
  const status = statusOf(record, moment, roster);
  const isOpen = status === "pending" || status === "approved";
  const votes = record.votes.map((vote) => ({
    vote,
    standing: isOpen ? standingOfVote(vote, record, moment, roster) : pastStanding(vote, record, roster),
  }));
  const lapsed = votes.flatMap(({ vote, standing }) =>
    Array.isArray(standing) ? [] : [{ ...signatureOf(vote), why: standing }],
  );
  const voidedBy: Lapse =
    grant?.stamp === moment.stamp ? (lapsed.at(-1)?.why ?? "role_lost") : "store_restarted";
  return {
    id,
    status,
    createdAt: timestamp(record.createdAt),
    expiresAt: timestamp(status === "rejected" ? rejectedUntil(record) : endsAt(record)),
    ...terms,
    requirements: terms.requirements.map((requirement) => {
      const counted = votes.filter(({ standing }) => countsFor(requirement.rule, standing));
      return { ...requirement, votes: counted.length, voters: counted.map(({ vote }) => vote.voter.id) };
    }),
    used: record.used,
    votes: votes
      .filter(({ standing }) => Array.isArray(standing))
      .map(({ vote }) => ({ ...signatureOf(vote), lapsesAt: isOpen ? lapseOf(vote, record) : undefined })),
    lapsedVotes: lapsed.length > 0 ? lapsed : undefined,
    voided: grant && status === "pending" ? { why: voidedBy } : undefined,
    ended: ended && { by: ended.by, at: timestamp(ended.at), comment: ended.comment, message: ended.message },
    previous: record.previous,
  };
}

/** The values in that view that a search looks through. */
export function textOf({ id, terms, votes, ended }: ApprovalRecord): unknown[] {
  const { caller, subject, user, action, description, resource, session, args, facts, requirements } = terms;
  return [
    [id, caller, subject.id, subject.properties, user?.id, action, description, session, args, facts],
    [resource?.type, resource?.id, resource?.properties, ended?.by, ended?.comment, ended?.message],
    requirements.map((requirement) => [requirement.rule, requirement.description]),
    votes.map(({ voter, comment }) => [voter.id, comment]),
  ];
}

/** The first release kept no note of it. Then a reviewer who has gone since is taken to have had the roles. */
function pastStanding({ stood, voter }: Vote, record: ApprovalRecord, roster: Roster): Standing {
  return stood ?? rulesAsking(roster.recall(voter) ?? { id: voter.id, holds: () => true }, record);
}

function signatureOf({ voter, at, comment }: Vote): Approval["votes"][number] {
  return { by: voter.id, at: timestamp(at), comment };
}

function lapseOf({ voter: { token } }: Vote, record: ApprovalRecord): string | undefined {
  return token && token.expiresAt < endsAt(record) ? timestamp(token.expiresAt) : undefined;
}
