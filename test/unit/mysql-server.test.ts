import { ServerClock } from "../../src/database/mysql/server-clock";
import { checkServer } from "../../src/database/mysql/server-settings";
import { DAY } from "../../src/rules/time/durations";

const MYSQL = {
  version: "8.4.3",
  max_allowed_packet: "67108864",
  innodb_flush_log_at_trx_commit: "1",
  auto_increment_increment: "1",
};
const GALERA = { wsrep_on: "ON", wsrep_auto_increment_control: "ON" };

describe("a server's variables", () => {
  it.each([GALERA, { auto_increment_increment: "2" }])("refuse a MySQL whose ids cannot be known: %j", (variables) => {
    expect(() => checkServer({ ...MYSQL, ...variables })).toThrow(/wsrep_auto_increment_control=OFF/);
    expect(checkServer({ ...MYSQL, ...variables, version: "10.11.19-MariaDB" }).isMariadb).toBe(true);
  });

  it("allow a Galera node of MySQL that leaves the step alone, with a warning", () => {
    expect(checkServer(MYSQL).warnings).toEqual([]);
    const { warnings } = checkServer({ ...MYSQL, ...GALERA, wsrep_auto_increment_control: "OFF" });
    expect(warnings).toEqual([expect.stringContaining("send every gateway to it")]);
  });

  it.each(["5.7.44", "8.0.16", "10.5.27-MariaDB"])("refuse version %s", (version) => {
    expect(() => checkServer({ ...MYSQL, version })).toThrow(/needs MySQL 8.0.17 or MariaDB 10.6/);
  });
});

describe("the server's clock", () => {
  const START = 1_800_000_000_000;

  /** What it reads after each sample, less the true time. A sample is the server's error and the round trip. */
  function errorsAfter(samples: [off: number, roundTrip: number][]): number[] {
    let passed = 0;
    const clock = new ServerClock(() => passed);
    return samples.map(([off, roundTrip]) => {
      const sent = passed;
      passed += roundTrip;
      clock.record(START + sent + roundTrip / 2 + off, sent);
      return clock.now() - (START + passed);
    });
  }

  it("is followed ahead and back at once, even by a slow answer", () => {
    expect(
      errorsAfter([
        [0, 2],
        [DAY, 400],
        [0, 800],
      ]),
    ).toEqual([0, DAY, 0]);
  });

  it("is not moved by a slow answer that agrees, and does not step back for a small error", () => {
    expect(
      errorsAfter([
        [0, 2],
        [900, 2000],
        [-50, 2],
      ]),
    ).toEqual([0, 0, -2]);
  });
});
