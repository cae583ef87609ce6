import { chaos, CHAOS_TIMEOUT } from "../support/chaos";
import { engine } from "../support/database";
import { sized } from "../support/size";

const TASKS = sized({ short: 1000, full: 3000 });
const EVERYWHERE = ["clock-jump", "gateway-freeze", "gateway-kill", "reply-cut", "worker-freeze", "worker-kill"];
const ON_A_SERVER = ["clock-skew", "commit-cut", "database-kill", "read-lock", "switchover"];
const KINDS = engine === "sqlite" ? EVERYWHERE : [...EVERYWHERE, ...ON_A_SERVER].sort();

jest.setTimeout(CHAOS_TIMEOUT);

it("keeps the four promises through one fault of every kind", async () => {
  const { code, output } = await chaos(`--engine ${engine} --tasks ${TASKS} --faults ${KINDS.length}`);

  expect(output).toMatch(/\nPASSED\n$/);
  expect(output).toContain(`Faults: ${KINDS.map((kind) => `1 ${kind}`).join(", ")}\n`);
  expect(code).toBe(0);
});
