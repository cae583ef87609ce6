import { Pace } from "../../src/worker/runtime/pace";

/** Ten slots finish a task each, again and again. Returns the time at the end. */
function work(pace: Pace, from: number, waves: number, ms: number, handler = "mail"): number {
  pace.resume(from);
  for (let wave = 0; wave < waves; wave++)
    for (let slot = 0; slot < 10; slot++) pace.record(handler, from + wave * ms, from + (wave + 1) * ms);
  return from + waves * ms;
}

test.each([
  [0.01, 1, 10],
  [0.01, 500, 1000],
  [2, 500, 400],
  [20, 500, 40],
  [100, 500, 0],
])("after tasks of %d ms in %d waves, it claims %d ahead", (ms, waves, ahead) => {
  const pace = new Pace();
  expect(pace.ahead(work(pace, 5000, waves, ms))).toBe(ahead);
});

test("a wait for the gateway does not count, and a wait for a handler does", () => {
  const pace = new Pace();
  pace.pause(work(pace, 0, 2, 20));
  expect(pace.ahead(9000)).toBe(20);
  const end = work(pace, 9000, 2, 20);
  expect([pace.ahead(end), pace.ahead(end + 80)]).toEqual([40, 0]);
});

test("it begins with small claims again after it has slowed down", () => {
  const pace = new Pace();
  const end = work(pace, 0, 500, 0.01);
  pace.slowDown();
  expect([pace.ahead(end), pace.ahead(work(pace, end, 1, 0.01))]).toEqual([0, 10]);
});

test("a handler is quick only once it has shown it, and one very slow task ends that", () => {
  const pace = new Pace();
  expect(pace.quickHandlers).toEqual([]);
  work(pace, work(pace, 0, 5, 1), 1, 500, "export");
  expect(pace.quickHandlers).toEqual(["mail"]);
  pace.record("mail", 1000, 2000);
  expect(pace.quickHandlers).toEqual([]);
});
