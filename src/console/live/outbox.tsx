import type { VNode } from "preact";
import { useEffect } from "preact/hooks";
import { Refused } from "../api.js";
import { Prose, Text } from "../parts/text.js";
import { TEAM } from "../teams.js";
import { keep, kept, useKept } from "./kept.js";

const KEY = "outbox";
const NO_ANSWER = "No answer came, so this may or may not have taken effect.";

/** Something that a person has told the service to do. */
export interface Order {
  /** The same for the same thing done again. */
  readonly id: string;
  /** Enough to recognise it by, from any other view. */
  readonly label: string;
}

/** An order that has not succeeded. It is being sent until it has a `problem`. */
interface Entry extends Order {
  /** A tab moves between teams, whose emergencies and versions may have the same names. */
  readonly team: string;
  readonly from: string;
  readonly problem?: string;
}

function entries(): Entry[] {
  return kept<Entry[]>(KEY) ?? [];
}

function inThisTeam(id: string): string {
  return `${TEAM} ${id}`;
}

function replace(id: string, entry?: Entry): void {
  const next = [...entries().filter((other) => other.id !== id), ...(entry ? [entry] : [])];
  keep(KEY, next.length > 0 ? next : undefined);
}

function isSending({ problem }: Entry): boolean {
  return problem === undefined;
}

/** The order belongs to the tab, not to the view that gave it, so moving on cannot lose its failure. */
export function send(order: Order, work: () => Promise<void>): void {
  const id = inThisTeam(order.id);
  if (entries().some((entry) => entry.id === id && isSending(entry))) return;
  const entry = { ...order, id, team: TEAM, from: location.href };
  replace(id, entry);
  work().then(
    () => replace(id),
    (error: unknown) => replace(id, { ...entry, problem: problemOf(error) }),
  );
}

function problemOf(error: unknown): string {
  return error instanceof Refused ? error.message : NO_ANSWER;
}

export function useProgress(id: string): { sending: boolean; problem: string | undefined } {
  const entry = useKept<Entry[]>(KEY)?.find((each) => each.id === inThisTeam(id));
  return { sending: entry !== undefined && isSending(entry), problem: entry?.problem };
}

/** What is being sent, and each failure until it is dismissed. It stands above everything, the sign-in too. */
export function Outbox(): VNode {
  const all = useKept<Entry[]>(KEY) ?? [];
  const sending = all.filter(isSending);
  useEffect(() => {
    // The answers to these went to the page that was here before.
    for (const entry of sending) replace(entry.id, { ...entry, problem: NO_ANSWER });
    addEventListener("beforeunload", (event) => entries().some(isSending) && event.preventDefault());
  }, []);
  return (
    <>
      <div class="failures">
        {all.map(
          ({ id, label, team, from, problem }) =>
            problem !== undefined && (
              <div key={id} class="failure" role="alert">
                <p>
                  <a href={from}>
                    <Text>{label}</Text>
                  </a>
                  {team !== TEAM && `, in the team ${team}`}: <Prose>{problem}</Prose>
                </p>
                <button class="quiet" onClick={() => replace(id)}>
                  Dismiss
                </button>
              </div>
            ),
        )}
      </div>
      <div class="sending" aria-live="polite">
        {sending.map(({ id, label }) => (
          <p key={id}>
            Sending: <Text>{label}</Text>
          </p>
        ))}
      </div>
    </>
  );
}
