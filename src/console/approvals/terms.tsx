import type { VNode } from "preact";
import type { Approval, Requirement } from "../../protocol/approval.js";
import { formatDuration } from "../../protocol/duration.js";
import type { Json } from "../../protocol/json.js";
import { Section } from "../parts/layout.js";
import { Code, counted, Names, Text } from "../parts/text.js";
import { Ago } from "../parts/time.js";
import { isTooLong, Value } from "../parts/value.js";
import { STATUSES } from "./standing.js";

interface Props {
  readonly approval: Approval;
}

export function coversOtherArgs({ requirements }: Approval): boolean {
  return requirements.every(({ scope }) => scope !== undefined);
}

export function Reasons({ approval }: Props): VNode {
  return (
    <Section title="Why it needs approval">
      <ul class="stack">
        {approval.requirements.map((requirement) => (
          <Reason key={requirement.rule} {...requirement} />
        ))}
      </ul>
    </Section>
  );
}

function Reason({ rule, description, when, unsure, roles, by, quorum, votes }: Requirement): VNode {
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
      <p class={votes >= quorum ? "tally met" : "tally"}>
        {votes} of {counted(quorum, "vote")} from {by && <Names names={by} joint=" or " />}
        {by && roles.length > 0 && ", with the role "}
        {roles.length > 0 ? <Names names={roles} joint=" or " /> : !by && "any reviewer"}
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
  return isTooLong(json) ? <Value value={value} /> : <Code>{json}</Code>;
}

export function Votes({ approval: { votes, ended, status } }: Props): VNode | null {
  const entries = votes.map((vote) => ({ ...vote, ...STATUSES.approved }));
  if (ended) entries.push({ ...ended, ...STATUSES[status] });
  if (entries.length === 0) return null;
  return (
    <Section title="Votes">
      <ul class="votes">
        {entries.map(({ label, tone, by, at, comment }) => (
          <li key={label + by} class={tone}>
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
          </li>
        ))}
      </ul>
    </Section>
  );
}
