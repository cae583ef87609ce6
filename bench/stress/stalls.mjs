// Loaded into the gateway. From when it serves, it finds the most processor time between two turns of the event loop.
import { subscribe } from "node:diagnostics_channel";
import { writeFileSync } from "node:fs";

let longest = 0;
let last = null;

function sample() {
  const { user, system } = process.cpuUsage();
  const now = { wall: performance.now(), cpu: (user + system) / 1000 };
  // The process's time includes the collector's other threads, and the wall's includes other processes.
  if (last) longest = Math.max(longest, Math.min(now.wall - last.wall, now.cpu - last.cpu));
  last = now;
}

subscribe("http.server.request.start", () => last ?? sample());
setInterval(() => last && sample(), 5).unref();
process.on("exit", () => writeFileSync(process.env.STALL_FILE, String(longest)));
