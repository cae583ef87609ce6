import { MINUTE, type Clock } from "../rules";

function withTimers(now: () => number): Clock {
  return {
    now,
    at(time, callback) {
      let timer: NodeJS.Timeout;
      // Waiting in stretches follows a clock that is set meanwhile, and stays under the timers' 24-day maximum.
      const wait = () => {
        timer = setTimeout(
          () => (now() < time ? wait() : void callback()),
          Math.min(Math.max(Math.ceil(time - now()), 0), MINUTE),
        );
      };
      wait();
      return () => clearTimeout(timer);
    },
  };
}

/** A clock that reads the database's time and waits with the process's timers. */
export function runningClock(now: () => number): Clock {
  return { ...withTimers(now), monotonic: withTimers(() => performance.now()) };
}
