import { useLayoutEffect, useRef, useState } from "preact/hooks";
import { SECOND } from "../../protocol/duration.js";
import { causeOf } from "../api.js";
import { reportTrouble } from "./connection.js";

const LONGEST_PAUSE_MS = 10 * SECOND;

export interface Polled<T> {
  /** Undefined until the first answer. */
  readonly value: T | undefined;
  /** The last attempt failed, so `value` may be out of date. */
  readonly stale: boolean;
  /** Changes the value, drops any answer that is on its way, and asks again. */
  readonly refresh: (change?: (value: T | undefined) => T | undefined) => void;
}

/** Keeps a value fresh. Another `subject` starts from nothing, and an undefined one loads nothing. */
export function usePoll<T>(
  subject: string | undefined,
  load: (last: T | undefined) => Promise<T>,
  everyMs = SECOND,
): Polled<T> {
  const [state, setState] = useState<{ subject?: string; value?: T | undefined; stale?: boolean }>({});
  const latest = useRef(load);
  latest.current = load;
  const refresh = useRef<Polled<T>["refresh"]>(() => {});

  useLayoutEffect(() => {
    if (subject === undefined) return undefined;
    const source = {};
    let value: T | undefined;
    let trouble: string | undefined;
    let round = 0;
    let timer: number | undefined;

    function show(): void {
      reportTrouble(source, trouble);
      setState({ subject, value, stale: trouble !== undefined });
    }
    async function ask(): Promise<void> {
      const mine = ++round;
      clearTimeout(timer);
      const startedAt = performance.now();
      const [answer] = await Promise.allSettled([latest.current(value)]);
      if (mine !== round) return;
      if (answer.status === "fulfilled") value = answer.value;
      trouble = answer.status === "rejected" ? causeOf(answer.reason) : undefined;
      show();
      timer = setTimeout(
        askNow,
        pauseAfter(answer.status === "fulfilled" ? performance.now() - startedAt : 0, everyMs),
      );
    }
    const askNow = (): void => void ask();

    refresh.current = (change) => {
      if (change) value = change(value);
      show();
      askNow();
    };
    document.addEventListener("visibilitychange", askNow);
    askNow();
    return () => {
      round++;
      clearTimeout(timer);
      refresh.current = () => {};
      document.removeEventListener("visibilitychange", askNow);
      reportTrouble(source, undefined);
      setState({});
    };
  }, [subject]);

  const { value, stale = false } = state.subject === subject ? state : {};
  return { value, stale, refresh: (change) => refresh.current(change) };
}

/** For what never changes: it is asked for until it comes. */
export function useOnce<T>(subject: string | undefined, load: () => Promise<T>): Polled<T> {
  return usePoll<T>(subject, async (last) => last ?? load());
}

/** An answer that is slow to come, such as that of a long search, is asked for less often. */
function pauseAfter(tookMs: number, everyMs: number): number {
  if (document.hidden) return LONGEST_PAUSE_MS;
  return Math.min(Math.max(everyMs, 10 * tookMs), LONGEST_PAUSE_MS);
}
