import type { VNode } from "preact";
import { useLayoutEffect, useRef, useState } from "preact/hooks";
import type { VersionDetail, VersionDiff, VersionList } from "../../protocol/version.js";
import { type Api, causeOf, Refused } from "../api.js";
import { useOnce } from "../live/poll.js";
import { Confirm } from "../parts/confirm.js";
import { Unloaded } from "../parts/notice.js";
import { Prose } from "../parts/text.js";
import { useSession } from "../session.js";
import { ChangedFiles } from "./version-files.js";

export interface Change {
  readonly kind: "activate" | "rollback" | "shadow" | "unshadow";
  readonly version: string;
  /** The active version when the button was pressed. */
  readonly from: string | undefined;
}

const ENFORCED = "Every replica is to enforce it. The list of replicas will tell if one does not.";
const WORDS: Record<Change["kind"], { question: string; verb: string; effect: string }> = {
  activate: { question: "Activate", verb: "Activate", effect: ENFORCED },
  rollback: { question: "Roll back to", verb: "Roll back", effect: ENFORCED },
  shadow: {
    question: "Shadow",
    verb: "Shadow",
    effect: "It will be compared on real requests, and decide none.",
  },
  unshadow: { question: "Stop shadowing", verb: "Stop", effect: "It will no longer be compared." },
};

export function short(version: string): string {
  return version.slice(0, 12);
}

interface Props {
  readonly change: Change;
  readonly onClose: () => void;
}

export function ConfirmChange({ change: { kind, version, from }, onClose }: Props): VNode {
  const { api } = useSession();
  const { question, verb, effect } = WORDS[kind];
  const [wouldDrop, setWouldDrop] = useState(false);
  const [force, setForce] = useState(false);
  const changesSomething = kind !== "unshadow";
  const comparison = useOnce(changesSomething ? version : undefined, () => compare(api, from, version));

  async function apply(): Promise<unknown> {
    if (kind === "shadow") return api.post(`policies/${version}/shadow`);
    if (kind === "unshadow") return api.post("policies/unshadow", { expect: version });
    // A rollback names no version, and deleting one changes where it leads from the same active version.
    if (kind === "rollback" && version !== (await api.get<VersionList>("policies")).previous)
      throw new Refused(409, "Someone has just changed which versions are in use. Look at them again.");
    const path = kind === "rollback" ? "policies/rollback" : `policies/${version}/activate`;
    try {
      return await api.post(path, { expect: from ?? null, force });
    } catch (error) {
      setWouldDrop(causeOf(error).includes("drop an emergency"));
      throw error;
    }
  }

  return (
    <Confirm
      order={{ id: `policies/${version}/${kind}`, label: `${question} ${short(version)}` }}
      verb={verb}
      ready={!changesSomething || comparison.value !== undefined}
      onConfirm={apply}
      onClose={onClose}
    >
      <p>{effect}</p>
      {wouldDrop && <Force onChoose={setForce} />}
      {comparison.value ? (
        <Changes {...comparison.value} />
      ) : (
        changesSomething && <Unloaded stale={comparison.stale} />
      )}
    </Confirm>
  );
}

/** It comes up after a refusal, when the changes may have been scrolled far past it. */
function Force({ onChoose }: { onChoose: (force: boolean) => void }): VNode {
  const label = useRef<HTMLLabelElement>(null);
  useLayoutEffect(() => {
    label.current?.scrollIntoView({ block: "center" });
  }, []);
  return (
    <label ref={label} class="choice">
      <input type="checkbox" onChange={(event) => onChoose(event.currentTarget.checked)} /> Force it, and drop
      the emergency
    </label>
  );
}

interface Comparison {
  /** Undefined while no version is active. */
  readonly changes: readonly string[] | undefined;
  readonly before: VersionDetail | undefined;
  readonly after: VersionDetail;
}

async function compare(api: Api, from: string | undefined, to: string): Promise<Comparison> {
  const after = await api.get<VersionDetail>(`policies/${to}`);
  if (from === undefined) return { changes: undefined, before: undefined, after };
  const [{ changes }, before] = await Promise.all([
    api.get<VersionDiff>(`policies/${to}/diff?from=${from}`),
    api.get<VersionDetail>(`policies/${from}`),
  ]);
  return { changes, before, after };
}

function Changes({ changes, before, after }: Comparison): VNode {
  return (
    <>
      <ul class="card lines" aria-label="Changes from the active version">
        {changes === undefined && <li>No version is active, so all of it is new.</li>}
        {changes?.length === 0 && <li>It says the same as the active version.</li>}
        {changes?.map((change) => (
          <li key={change}>
            <Prose>{change}</Prose>
          </li>
        ))}
      </ul>
      <ChangedFiles before={before?.files ?? []} after={after.files} />
    </>
  );
}
