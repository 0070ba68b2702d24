/** A fault in which Redis's history forked, and one branch was thrown away. Times are `Date.now()`. */
export interface Loss {
  /** Every write from before this is in both branches. */
  forkedAt: number;
  /** The branch that lived on served nothing before this. */
  replacedAt: number;
  /** The branch that was thrown away served nothing after this. */
  endedAt: number;
}

/** An execution or a stop. Its commit lies between these two times. */
export interface Span {
  calledAt: number;
  doneAt: number;
}

export function mayBeLost({ calledAt, doneAt }: Span, { forkedAt, endedAt }: Loss) {
  return doneAt >= forkedAt && calledAt <= endedAt;
}

/** Whether one of the two may have been committed on a branch that was thrown away, and the other not. */
export function mayBeParted(one: Span, other: Span, losses: readonly Loss[]) {
  return losses.some(
    (loss) =>
      (mayBeLost(one, loss) && other.doneAt >= loss.replacedAt) ||
      (mayBeLost(other, loss) && one.doneAt >= loss.replacedAt),
  );
}
