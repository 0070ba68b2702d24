import { useSession } from "../session.js";
import { keep, useKept } from "./kept.js";

/** State that outlasts its view and a reload, such as a comment or a filter. It is one person's, in one team. */
export function useDraft<T>(name: string, initial: T): [T, (value: T) => void] {
  const { me } = useSession();
  const key = JSON.stringify([me.id, me.team, name]);
  return [useKept<T>(key) ?? initial, (value) => keep(key, value === initial ? undefined : value)];
}
