/** An amount as a whole number of millionths: exact where it has six decimals or fewer, else rounded up. */
export function toMillionths(amount: number): number {
  const scaled = amount * 1e6;
  const nearest = Math.round(scaled);
  // 0.1 * 1e6 comes out a hair above 100000, which is the double's doing and not the caller's.
  return Math.abs(scaled - nearest) <= scaled * 2 * Number.EPSILON ? nearest : Math.ceil(scaled);
}
