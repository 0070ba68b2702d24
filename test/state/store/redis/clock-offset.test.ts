import fc from "fast-check";
import { expect, test } from "vitest";
import { ClockOffset } from "../../../../src/state/store/redis/connection.js";

const HOURS = 5 * 3_600_000;

test("a deadline is never put later than it is, whatever the offset, drift and delays", () => {
  const trips = fc.array(fc.tuple(fc.nat(1000), fc.nat(300), fc.nat(300)), { minLength: 1 });
  const drifts = fc.integer({ min: -1000, max: 1000 });
  fc.assert(
    fc.property(fc.integer({ min: -HOURS, max: HOURS }), drifts, trips, (offset, ppm, delays) => {
      const serverAt = (local: number) => offset + local * (1 + ppm / 1e6);
      const clock = new ClockOffset();
      let local = 0;
      for (const [idle, out, back] of delays) {
        const sentAt = local + idle;
        local = sentAt + out + back;
        clock.observe(Math.floor(serverAt(sentAt + out)), sentAt, local);
        const early = serverAt(local + 1000) - clock.toServerTime(local + 1000);
        expect(early).toBeGreaterThan(-1e-6);
        expect(early).toBeLessThan(back + 6);
      }
    }),
  );
});

test("a slow reply does not shorten deadlines, and a clock that was set back does", () => {
  const clock = new ClockOffset();
  clock.observe(HOURS, 0, 1);
  clock.observe(HOURS + 10, 10, 900);
  expect(clock.toServerTime(1000)).toBe(HOURS + 998);
  clock.observe(1000, 1000, 1001);
  expect(clock.toServerTime(2000)).toBe(1998);
});
