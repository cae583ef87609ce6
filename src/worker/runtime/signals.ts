type Stop = (options?: { graceSeconds: number }) => Promise<void>;

const SIGNALS = ["SIGTERM", "SIGINT"] as const;
// Under npm, one Ctrl-C arrives twice: from the terminal, and passed on.
const ECHO_MS = 1000;
const CLEAN_UP_MS = 2000;

const stops = new Set<Stop>();
let firstAt: number | undefined;

function onSignal(signal: NodeJS.Signals): void {
  firstAt ??= performance.now();
  const insists = performance.now() - firstAt > ECHO_MS;
  const alone = process.listenerCount(signal) === 1;
  void Promise.all([...stops].map((stop) => stop(insists ? { graceSeconds: 0 } : undefined))).then(() => {
    // Listening took away Node's own exit, and an open pool or a deaf handler would keep the process for ever.
    if (alone) setTimeout(() => process.exit(), CLEAN_UP_MS).unref();
  });
}

/** Stops a worker on SIGTERM and SIGINT, until the function returned is called. All workers share one listener. */
export function stopOnSignals(stop: Stop): () => void {
  // Going first, it still counts the program's own `once` listeners.
  if (stops.size === 0) for (const signal of SIGNALS) process.prependListener(signal, onSignal);
  stops.add(stop);
  return () => {
    stops.delete(stop);
    if (stops.size > 0) return;
    firstAt = undefined;
    for (const signal of SIGNALS) process.off(signal, onSignal);
  };
}
