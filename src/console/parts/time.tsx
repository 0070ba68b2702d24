import type { VNode } from "preact";
import { formatDuration, MINUTE, SECOND } from "../../protocol/duration.js";
import { useNow } from "../live/clock.js";

const HURRY_MS = 2 * MINUTE;

export function Ago({ at }: { at: string }): VNode {
  const ms = useNow() - Date.parse(at);
  return <Time at={at} words={ms < MINUTE ? "just now" : `${roughly(ms, MINUTE)} ago`} />;
}

/** To the second and in UTC, as other systems' logs have it. */
export function Exactly({ at }: { at: string }): VNode {
  return <Time at={at} words={`${at.slice(0, 19).replace("T", " ")} UTC`} />;
}

export function TimeLeft({ until }: { until: string }): VNode {
  const ms = Date.parse(until) - useNow();
  // Seconds are shown only once they matter, so that the page does not flicker.
  const hurry = ms < HURRY_MS;
  return <Time at={until} words={`${roughly(ms, hurry ? SECOND : MINUTE)} left`} hurry={hurry} />;
}

function Time({ at, words, hurry }: { at: string; words: string; hurry?: boolean }): VNode {
  return (
    <time class={hurry ? "hurry" : undefined} dateTime={at} title={new Date(at).toLocaleString()}>
      {words}
    </time>
  );
}

function roughly(ms: number, unit: number): string {
  return formatDuration(ms - (ms % unit));
}
