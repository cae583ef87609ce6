import { runningClock } from "../../src/database/clock";
import { DAY } from "../../src/rules/time/durations";

afterEach(() => jest.useRealTimers());

it("fires a timer that is 40 days off on time, waking at most once a minute", () => {
  jest.useFakeTimers({ now: 0 });
  const fired = jest.fn();
  let looks = 0;
  runningClock(() => (looks++, Date.now())).at(40 * DAY, fired);
  jest.advanceTimersByTime(40 * DAY - 1);
  expect(fired).not.toHaveBeenCalled();
  jest.advanceTimersByTime(1);
  expect(fired).toHaveBeenCalledTimes(1);
  expect(looks).toBeLessThanOrEqual(2 * 40 * 24 * 60);
});
