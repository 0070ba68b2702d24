import type { VNode } from "preact";
import { formatDuration, SECOND } from "../../protocol/duration.js";
import type { CheckValue, Explanation, LookupValue, RuleValue } from "../../protocol/explanation.js";
import { describeNoted, UNDECLARED_NOTE } from "../../protocol/noted.js";
import { whoIsAsked } from "../../protocol/voter.js";
import { Facts, Section } from "../parts/layout.js";
import { Notice, Pill } from "../parts/notice.js";
import { Code, counted, Names, Prose, Text } from "../parts/text.js";
import { Value } from "../parts/value.js";
import { approvalLink } from "../route.js";
import { useSession } from "../session.js";
import { OutcomePill } from "./outcome.js";

export function Explained({ explanation }: { explanation: Explanation }): VNode {
  const { outcome, reason, rules, rulesAfterRedaction, decidedBy } = explanation;
  return (
    <>
      <section class="card entry" aria-label="Outcome">
        <h2>
          <OutcomePill outcome={outcome} /> <Code>{reason.code}</Code>
        </h2>
        <p>
          <Prose>{reason.message}</Prose>
        </p>
        <Particulars explanation={explanation} />
      </section>
      {rules.length > 0 && <Rules title="Rules" rules={rules} decidedBy={decidedBy} />}
      {rulesAfterRedaction && (
        <Rules title="Rules after redaction" rules={rulesAfterRedaction} decidedBy={decidedBy} />
      )}
    </>
  );
}

function Particulars({ explanation }: { explanation: Explanation }): VNode {
  const { cause, decidedBy, approvals, charges, checks, user, facts, undeclared, noted = [] } = explanation;
  const { degraded, redactedBy, emergencies, session, obligations, permit } = explanation;
  const { caller, approval, run, retryAfterMs, runFields } = explanation;
  const names = (list: string[]): VNode | false => list.length > 0 && <Names names={list} />;
  const lines = (list: string[]): VNode[] | false =>
    list.length > 0 &&
    list.map((line) => (
      <p key={line}>
        <Prose>{line}</Prose>
      </p>
    ));
  return (
    <Facts
      facts={{
        "Judged as": caller && <Caller {...caller} />,
        Cause: cause && <Prose>{inWords(cause)}</Prose>,
        Approval: approval && (
          <a class="onward" href={approvalLink(approval.id)}>
            See the one that it met
          </a>
        ),
        "Earlier run": run && (
          <>
            <Code>{run.id}</Code>, {run.status.replace("_", " ")}
          </>
        ),
        "Ask again":
          retryAfterMs !== undefined && `in ${formatDuration(Math.ceil(retryAfterMs / SECOND) * SECOND)}`,
        "Decided by": names(decidedBy),
        Action: undeclared && <Prose>{UNDECLARED_NOTE}</Prose>,
        Noted: lines(noted.map(describeNoted)),
        Needs: lines(approvals.map(describeApproval)),
        Charges: lines(charges.map(describeCharge)),
        "A run keeps": runFields && <Value value={runFields} />,
        User: user && <Value value={user} />,
        Facts: facts?.map((fact) => <Fact key={fact.name} fact={fact} />),
        Checks: lines(checks.map(describeCheck)),
        Skipped: names(degraded),
        "Redacted by": names(redactedBy),
        Emergencies: names(emergencies),
        Session: session && <Value value={session} />,
        Obligations:
          obligations.length > 0 && obligations.map((duty) => <Value key={duty.type} value={duty} />),
        Permit: permit && <Value value={permit} />,
      }}
    />
  );
}

function Caller({ id, roles }: NonNullable<Explanation["caller"]>): VNode {
  const { me } = useSession();
  return (
    <>
      <Code>{id}</Code>, with {roles.length > 0 ? <Names names={roles} /> : "no roles"}
      {id === me.id && (
        <Notice tone="wait">
          {"This is your own credential, and an agent’s may get another answer. Name that one in `caller`."}
        </Notice>
      )}
    </>
  );
}

/** The service names a broken constraint as `type at #/properties/amount`. */
function inWords(cause: string): string {
  return cause.replace(
    /^(\w+) at (#.*)$/s,
    "The arguments break the `$1` that the action’s schema sets at `$2`.",
  );
}

function Fact({ fact }: { fact: LookupValue }): VNode {
  if (fact.status !== "unavailable") return <Value value={{ [fact.name]: fact.value }} />;
  return (
    <p>
      <Code>{fact.name}</Code> has no value: <Prose>{fact.cause}</Prose>
    </p>
  );
}

function Rules({
  title,
  rules,
  decidedBy,
}: {
  title: string;
  rules: RuleValue[];
  decidedBy: string[];
}): VNode {
  return (
    <Section title={title}>
      <ul class="card lines">
        {rules.map(({ id, effect, when, value, unknown }) => (
          <li key={effect + id} class={decidedBy.includes(id) ? "deciding" : undefined}>
            <span>
              <strong>
                <Text>{id}</Text>
              </strong>{" "}
              <span class="fine">{effect.replace("_", " ")}</span>
            </span>
            <Pill tone={value === "unknown" ? "wait" : value === "true" ? "ink" : "plain"}>{value}</Pill>
            <p class="fine">{when ? <Code>{when}</Code> : "always"}</p>
            {unknown && (
              <p>
                <Code>{unknown.expression}</Code> has no value: <Prose>{unknown.cause}</Prose>
              </p>
            )}
          </li>
        ))}
      </ul>
    </Section>
  );
}

function describeApproval({ rule, roles, by, quorum }: Explanation["approvals"][number]): string {
  const who = whoIsAsked({ roles, by }, (name) => `\`${name}\``);
  return `${counted(quorum, "vote")} from ${who}, for \`${rule}\``;
}

function describeCharge({ limit, amount, max, windowMs }: Explanation["charges"][number]): string {
  return `${amount} to \`${limit}\`, which allows ${max} in ${formatDuration(windowMs)}`;
}

function describeCheck(check: CheckValue): string {
  if (check.status === "unavailable") return `\`${check.id}\` is unavailable: ${check.cause}`;
  const found = check.found ? check.kinds.join(", ") || "something" : "nothing";
  return `\`${check.id}\` found ${found}, score ${check.score}`;
}
