import type { VNode } from "preact";
import { useState } from "preact/hooks";
import { formatDuration, HOUR, MINUTE } from "../../protocol/duration.js";
import type { EmergencyList, EmergencyState, Start } from "../../protocol/emergency.js";
import { useNow } from "../live/clock.js";
import { useDraft } from "../live/draft.js";
import { type Polled, usePoll } from "../live/poll.js";
import { CommentField, Confirm } from "../parts/confirm.js";
import { Facts, Page } from "../parts/layout.js";
import { Empty, Notice, Pill, Unloaded } from "../parts/notice.js";
import { Names, Text } from "../parts/text.js";
import { Ago, TimeLeft } from "../parts/time.js";
import { holds, useSession } from "../session.js";

const DURATIONS = [5 * MINUTE, 15 * MINUTE, HOUR, 4 * HOUR];

/** The emergency as it stood when the button was pressed. */
interface Choice {
  readonly verb: "Start" | "Prolong" | "End";
  readonly emergency: EmergencyState;
}

export function useEmergencies(): Polled<EmergencyList> {
  const { api } = useSession();
  return usePoll("emergencies", () => api.get<EmergencyList>("emergencies"));
}

export function Emergencies({ list }: { list: Polled<EmergencyList> }): VNode {
  const [chosen, choose] = useState<Choice>();
  function close(): void {
    choose(undefined);
    list.refresh();
  }
  return (
    <Page
      title="Emergencies"
      lead="Switches that the policy declares. One may waive a rule or stop an action. Each is recorded, and ends by itself."
    >
      {list.stale ? (
        <Notice tone="wait">
          It is not known which are in force now. While the service or its store is away, none can be started
          or ended.
        </Notice>
      ) : (
        list.value === undefined && <Unloaded stale={false} />
      )}
      {list.value?.emergencies.length === 0 && <Empty title="The policy declares no emergencies" />}
      <ul class="stack">
        {list.value?.emergencies.map((emergency) => (
          <EmergencyCard key={emergency.name} emergency={emergency} choose={choose} />
        ))}
      </ul>
      {chosen && <Switch {...chosen} onClose={close} />}
    </Page>
  );
}

function EmergencyCard({
  emergency,
  choose,
}: {
  emergency: EmergencyState;
  choose: (choice: Choice) => void;
}): VNode {
  const { me } = useSession();
  const { name, description, roles, actions, maxDurationMs, active } = emergency;
  const mayStart = roles.some((role) => holds(me, role));
  const verb = active ? "Prolong" : "Start";
  return (
    <li class={active ? "card entry alarm" : "card entry"}>
      <h2>
        <Text>{name}</Text> {active && <Pill tone="bad">In force</Pill>}
      </h2>
      {description && (
        <p>
          <Text lines>{description}</Text>
        </p>
      )}
      <Facts
        facts={{
          Actions: <Names names={actions} />,
          Roles: <Names names={roles} joint=" or " />,
          Lasts: active ? <TimeLeft until={active.endsAt} /> : `at most ${formatDuration(maxDurationMs)}`,
        }}
      />
      {active?.unconfirmed && (
        <Notice tone="bad">
          These replicas may enforce another version, and so may not obey it:{" "}
          <Names names={active.unconfirmed} />
        </Notice>
      )}
      {active && <Starts starts={active.starts ?? [active]} />}
      <div class="buttons">
        {mayStart && <button onClick={() => choose({ verb, emergency })}>{verb}…</button>}
        {active && <button onClick={() => choose({ verb: "End", emergency })}>End now…</button>}
        {!active && !mayStart && <span class="fine">You lack its roles</span>}
      </div>
    </li>
  );
}

function Starts({ starts }: { starts: readonly Start[] }): VNode {
  return (
    <>
      {starts.map(({ by, reason, startedAt, endsAt }) => (
        <Facts
          key={startedAt}
          facts={{
            Started: (
              <>
                <Ago at={startedAt} /> by <Text>{by}</Text>
                {starts.length > 1 && (
                  <>
                    , <TimeLeft until={endsAt} />
                  </>
                )}
              </>
            ),
            Reason: <Text lines>{reason}</Text>,
          }}
        />
      ))}
    </>
  );
}

function Switch({ verb, emergency, onClose }: Choice & { onClose: () => void }): VNode {
  const { api } = useSession();
  const { name, description, maxDurationMs, active } = emergency;
  const path = `emergencies/${encodeURIComponent(name)}/${verb === "End" ? "end" : "start"}`;
  const [text, setText] = useDraft(path, "");
  const [durationMs, setDurationMs] = useState(maxDurationMs);
  const now = useNow();
  // A second start never shortens the first, so no earlier end is offered.
  const leftMs = active ? Date.parse(active.endsAt) - now : 0;
  const durations = [maxDurationMs, ...DURATIONS.filter((ms) => ms > leftMs && ms < maxDurationMs).reverse()];
  const body =
    verb === "End"
      ? { comment: text.trim() || undefined, expect: active?.startedAt ?? null }
      : { reason: text.trim(), durationMs };
  return (
    <Confirm
      order={{ id: path, label: `${verb} ${name}` }}
      verb={`${verb} it`}
      onConfirm={() => api.post(path, body).then(() => setText(""))}
      onClose={onClose}
    >
      {description && (
        <p>
          <Text lines>{description}</Text>
        </p>
      )}
      {verb === "End" ? (
        <CommentField text={text} onEdit={setText} />
      ) : (
        <>
          <CommentField label="Reason" required text={text} onEdit={setText} />
          <label class="field">
            Ends after
            <select onChange={(event) => setDurationMs(Number(event.currentTarget.value))}>
              {durations.map((ms) => (
                <option key={ms} value={ms}>
                  {formatDuration(ms)}
                </option>
              ))}
            </select>
          </label>
        </>
      )}
    </Confirm>
  );
}
