import type { ComponentChildren, VNode } from "preact";
import type { Approval, Requirement } from "../../protocol/approval.js";
import { formatDuration } from "../../protocol/duration.js";
import type { Json } from "../../protocol/json.js";
import { LAPSES } from "../../protocol/voter.js";
import { Section } from "../parts/layout.js";
import type { Tone } from "../parts/notice.js";
import { Code, counted, Names, Text } from "../parts/text.js";
import { Ago, TimeLeft } from "../parts/time.js";
import { Value } from "../parts/value.js";
import { isMet, STATUSES } from "./standing.js";

const LONGEST_INLINE = 200;

interface Props {
  readonly approval: Approval;
}

export function coversOtherArgs({ requirements }: Approval): boolean {
  return requirements.every(({ scope }) => scope !== undefined);
}

export function Reasons({ approval }: Props): VNode {
  return (
    <Section title="Why it needs approval">
      {approval.requirements.length > 1 && <p class="fine">Each of these rules must have its votes.</p>}
      <ul class="stack">
        {approval.requirements.map((requirement) => (
          <Reason key={requirement.rule} {...requirement} />
        ))}
      </ul>
    </Section>
  );
}

function Reason(requirement: Requirement): VNode {
  const { rule, description, when, unsure, roles, by, quorum, votes, voters = [] } = requirement;
  return (
    <li class="statement">
      <strong>
        <Text lines>{description ?? rule}</Text>
      </strong>
      <p>
        {description ? (
          <>
            The rule <Code>{rule}</Code>
          </>
        ) : (
          "This rule"
        )}{" "}
        asks{" "}
        {when ? (
          <>
            when <Code>{when}</Code>
          </>
        ) : (
          "every time"
        )}
        .{unsure && " That could not be worked out for this request, so it asks to be safe."}
      </p>
      <p class={isMet(requirement) ? "tally met" : "tally"}>
        {Math.min(votes, quorum)} of {counted(quorum, "vote")} from {by && <Names names={by} joint=" or " />}
        {by && roles.length > 0 && ", with the role "}
        {roles.length > 0 ? <Names names={roles} joint=" or " /> : !by && "any reviewer"}
        {voters.length > 0 && <Text>{`: ${voters.join(", ")}`}</Text>}
      </p>
    </li>
  );
}

export function Grant({ approval }: Props): VNode {
  const { requirements, uses, used, grantForMs, user, resource, session } = approval;
  const scope = requirements.flatMap((requirement) => requirement.scope ?? []);
  const broad = coversOtherArgs(approval);
  const sameness = new Intl.ListFormat("en-GB").format(
    ["subject", user && "user", resource && "resource", session && "session"].filter(
      (part) => typeof part === "string",
    ),
  );
  return (
    <Section title="What a grant covers">
      <div class="statement">
        <strong>
          {uses === 1 ? "One call" : `Up to ${uses} calls`} with{" "}
          {broad ? "any arguments" : "exactly these arguments"}
        </strong>
        {broad &&
          scope.map(({ expression, value }) => (
            <div key={expression}>
              As long as <Code>{expression}</Code> is <ScopeValue value={value} />
            </div>
          ))}
        <p>
          For the same {sameness}, within {formatDuration(grantForMs)} of approval.
        </p>
        {used > 0 && (
          <p class="tally met">
            {used} of {counted(uses, "call")} used
          </p>
        )}
      </div>
    </Section>
  );
}

function ScopeValue({ value }: { value: Json }): VNode {
  const json = JSON.stringify(value);
  return json.length > LONGEST_INLINE ? <Value value={value} /> : <Code>{json}</Code>;
}

export function Votes({ approval: { votes, lapsedVotes = [], ended, status } }: Props): VNode | null {
  if (votes.length + lapsedVotes.length === 0 && !ended) return null;
  return (
    <Section title="Votes">
      <ul class="votes">
        {lapsedVotes.map((vote) => (
          <Vote key={vote.by + vote.at} {...vote} label="Approved" tone="plain">
            This vote no longer counts, because {LAPSES[vote.why]}.
          </Vote>
        ))}
        {votes.map((vote) => (
          <Vote key={vote.by} {...vote} {...STATUSES.approved}>
            {vote.lapsesAt && ["This vote will lapse: ", <TimeLeft until={vote.lapsesAt} />]}
          </Vote>
        ))}
        {ended && (
          <Vote {...ended} {...STATUSES[status]}>
            {ended.message && ["To the agent: ", <Text lines>{ended.message}</Text>]}
          </Vote>
        )}
      </ul>
    </Section>
  );
}

interface VoteProps {
  readonly label: string;
  readonly tone: Tone;
  readonly by: string;
  readonly at: string;
  readonly comment?: string | undefined;
  readonly children: ComponentChildren;
}

function Vote({ label, tone, by, at, comment, children: note }: VoteProps): VNode {
  return (
    <li class={tone}>
      {label} by{" "}
      <strong>
        <Text>{by}</Text>
      </strong>{" "}
      <Ago at={at} />
      {comment && (
        <p>
          <Text lines>{comment}</Text>
        </p>
      )}
      {note && <p>{note}</p>}
    </li>
  );
}
