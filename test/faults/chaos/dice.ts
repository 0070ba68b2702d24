import { hash } from "node:crypto";

export type Dice = ReturnType<typeof diceFor>;

/** Throws that follow from their names alone, so the order in which tasks run does not change them. */
export function diceFor(...names: (string | number)[]) {
  let bytes = hash("sha256", names.join(), "buffer");
  let used = 0;
  function below(bound: number) {
    if (used === bytes.length) [bytes, used] = [hash("sha256", bytes, "buffer"), 0];
    used += 4;
    return bytes.readUInt32BE(used - 4) % bound;
  }
  const pick = <T>(items: readonly T[]) => items[below(items.length)]!;
  function shuffle<T>(items: readonly T[]) {
    const left = [...items];
    return items.map(() => left.splice(below(left.length), 1)[0]!);
  }
  return { below, pick, shuffle };
}
