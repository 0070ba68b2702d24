import { useLayoutEffect, useState } from "preact/hooks";

const PREFIX = "failshut-kept ";

const values = new Map<string, unknown>();
const changes = new EventTarget();

/** What this tab keeps across views and reloads. */
export function kept<T>(key: string): T | undefined {
  if (!values.has(key))
    values.set(key, JSON.parse(sessionStorage.getItem(PREFIX + key) ?? "null") ?? undefined);
  return values.get(key) as T | undefined;
}

export function keep(key: string, value: unknown): void {
  values.set(key, value);
  changes.dispatchEvent(new Event(key));
  sessionStorage.removeItem(PREFIX + key);
  try {
    if (value !== undefined) sessionStorage.setItem(PREFIX + key, JSON.stringify(value));
  } catch {
    // It is too large for the storage, and lasts only until a reload.
  }
}

/** For signing out, after which nothing of the person's work may be left in the tab. */
export function forgetKept(): void {
  const stored = Object.keys(sessionStorage).filter((key) => key.startsWith(PREFIX));
  for (const key of [...values.keys(), ...stored.map((key) => key.slice(PREFIX.length))])
    keep(key, undefined);
}

export function useKept<T>(key: string): T | undefined {
  const [, setTick] = useState(0);
  useLayoutEffect(() => {
    const redraw = (): void => setTick((tick) => tick + 1);
    changes.addEventListener(key, redraw);
    return () => changes.removeEventListener(key, redraw);
  }, [key]);
  return kept<T>(key);
}
