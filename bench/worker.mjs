// A worker process of any system. It notes each task's number and the time at which its handler began.
import { setTimeout as sleep } from "node:timers/promises";
import { now } from "./workload.mjs";

const { system, address, concurrency, workers = 1, handlerMs = 0 } = JSON.parse(process.argv[2]);
const { work } = await import(`./systems/${system}.mjs`);

let handled = [];
let told = 0;

function handle({ n, step = 0 }) {
  handled.push(n + step, now());
  return handlerMs > 0 ? sleep(handlerMs) : undefined;
}

const start = () => Promise.all(Array.from({ length: workers }, () => work(address, handle, concurrency)));

process.on("message", async (message) => {
  if (message === "start") process.send({ start: void (await start()) });
  if (message === "take") {
    process.send({ take: Float64Array.from(handled) });
    [handled, told] = [[], 0];
  }
});
setInterval(() => {
  if (handled.length > told) process.send({ more: (handled.length - told) / 2 });
  told = handled.length;
}, 10);
process.send({ ready: true });
