/** Gets the number of the last event that it can pass over. */
type Wake = (passOver: number) => void;

/** The subscribers that have caught up, by the keys of the events that they wait for. */
export class Sleepers {
  private readonly all = new Set<Wake>();
  private readonly byKey = new Map<string, Set<Wake>>();

  get size(): number {
    return this.all.size;
  }

  /** Resolves when there is an event under one of the keys, or the signal aborts. */
  sleep(keys: readonly string[], signal: AbortSignal): Promise<number> {
    return new Promise((resolve) => {
      const abort = () => wake(0);
      const wake: Wake = (passOver) => {
        this.all.delete(wake);
        for (const key of keys) {
          const others = this.byKey.get(key);
          if (others?.delete(wake) && others.size === 0) this.byKey.delete(key);
        }
        signal.removeEventListener("abort", abort);
        resolve(passOver);
      };
      this.all.add(wake);
      for (const key of keys) this.byKey.set(key, (this.byKey.get(key) ?? new Set<Wake>()).add(wake));
      signal.addEventListener("abort", abort);
    });
  }

  wake(keys: Iterable<string>, passOver: number): void {
    for (const key of keys) for (const wake of this.byKey.get(key) ?? []) wake(passOver);
  }

  wakeAll(passOver: number): void {
    for (const wake of this.all) wake(passOver);
  }
}
