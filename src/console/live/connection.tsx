import type { VNode } from "preact";
import { useEffect, useState } from "preact/hooks";
import { Prose } from "../parts/text.js";

const troubles = new Map<object, string>();
const changes = new EventTarget();

/** Records why something on the screen is out of date, or that it no longer is. */
export function reportTrouble(source: object, cause: string | undefined): void {
  if (cause === undefined) troubles.delete(source);
  else troubles.set(source, cause);
  changes.dispatchEvent(new Event("change"));
}

/** The warning lies over the page, because making room for it would move everything below. */
export function Connection(): VNode {
  const [cause, setCause] = useState<string>();
  useEffect(() => {
    const update = (): void => setCause([...troubles.values()][0]);
    changes.addEventListener("change", update);
    return () => changes.removeEventListener("change", update);
  }, []);
  if (cause === undefined) return <span class="live">Live</span>;
  return (
    <p class="not-live" role="alert">
      <strong>Not live.</strong> <Prose>{cause}</Prose> Retrying…
    </p>
  );
}
