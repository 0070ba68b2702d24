import type { VNode } from "preact";
import { useState } from "preact/hooks";
import type { VersionDiff, VersionList } from "../../protocol/version.js";
import { causeOf, Refused } from "../api.js";
import { usePoll } from "../live/poll.js";
import { Confirm } from "../parts/confirm.js";
import { Unloaded } from "../parts/notice.js";
import { Prose } from "../parts/text.js";
import { useSession } from "../session.js";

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

  async function apply(field: (name: string) => string | undefined): Promise<unknown> {
    if (kind === "shadow") return api.post(`policies/${version}/shadow`);
    if (kind === "unshadow") return api.post("policies/unshadow", { expect: version });
    // A rollback names no version, and deleting one changes where it leads from the same active version.
    if (kind === "rollback" && version !== (await api.get<VersionList>("policies")).previous)
      throw new Refused(409, "Someone has just changed which versions are in use. Look at them again.");
    const path = kind === "rollback" ? "policies/rollback" : `policies/${version}/activate`;
    try {
      return await api.post(path, { expect: from ?? null, force: field("force") !== undefined });
    } catch (error) {
      setWouldDrop(causeOf(error).includes("drop an emergency"));
      throw error;
    }
  }

  return (
    <Confirm title={`${question} ${short(version)}?`} verb={verb} onConfirm={apply} onClose={onClose}>
      <p>{effect}</p>
      {from && kind !== "unshadow" && <Changes from={from} to={version} />}
      {wouldDrop && (
        <label class="choice">
          <input type="checkbox" name="force" /> Force it, and drop the emergency
        </label>
      )}
    </Confirm>
  );
}

function Changes({ from, to }: { from: string; to: string }): VNode {
  const { api } = useSession();
  // Versions never change, so the first answer stands.
  const { value, stale } = usePoll<VersionDiff>(
    from + to,
    async (last) => last ?? api.get(`policies/${to}/diff?from=${from}`),
  );
  if (value === undefined) return <Unloaded stale={stale} />;
  return (
    <ul class="card lines changes" aria-label="Changes from the active version">
      {value.changes.length === 0 && <li>It says the same as the active version.</li>}
      {value.changes.map((change) => (
        <li key={change}>
          <Prose>{change}</Prose>
        </li>
      ))}
    </ul>
  );
}
