import { chaos, CHAOS_TIMEOUT } from "../support/chaos";
import { itInFullForm } from "../support/size";

jest.setTimeout(CHAOS_TIMEOUT);

const ONE_GATEWAY_BEHIND = "--engine mysql --tasks 200 --faults 0";

itInFullForm("repeats no slot and loses no lease early with one gateway a minute behind", async () => {
  const { code, output } = await chaos(ONE_GATEWAY_BEHIND);

  expect(output).toMatch(/\nPASSED\n$/);
  expect(code).toBe(0);
});

itInFullForm("fails the chaos run when gateways go by their own clocks", async () => {
  const { code, output, found } = await chaos(`${ONE_GATEWAY_BEHIND} --sabotage clock`);

  expect(output).toMatch(/is dated -\d+ ms from when it was heard/);
  expect(found["things done early or by a wrong clock"]).toBeGreaterThan(0);
  expect(code).toBe(1);
});
