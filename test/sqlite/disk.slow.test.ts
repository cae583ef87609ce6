import { readdirSync, readFileSync, statSync, writeFileSync } from "node:fs";
import path from "node:path";
import Sqlite from "better-sqlite3";
import { createDatabase } from "../support/database";
import { temporaryFolder } from "../support/folder";
import { ADMIN_KEY, afterTest, Client, startGateway } from "../support/gateway";
import { ENQUEUE } from "../support/oversized";
import { CLI, Program, ROOT, startGatewayProcess, tickgate } from "../support/processes";
import { codeOf } from "../support/transports";

const SHOP = `mutation { createApp(name: "shop") { id } createJob(app: "shop", name: "mail") { id } }`;
const COUNTS = `{ app(name: "shop") { job(name: "mail") { taskCounts { pending } } } }`;
const BATCH = Array(10).fill({ payload: "x".repeat(10_000) });

/** Runs the command with a limit on the size of its files, at which writes fail as on a full disk. */
const withRoomFor = (kilobytes: number, args: string[]) =>
  new Program("sh", ["-c", `ulimit -f ${2 * kilobytes} && exec "$@"`, "sh", process.execPath, CLI, ...args], {
    env: { TICKGATE_ADMIN_KEY: ADMIN_KEY },
  });

async function failureOf(program: Program): Promise<string> {
  expect((await program.exited).code).toBe(1);
  return program.stderr;
}

test("a full disk refuses writes, still serves reads, and damages nothing", async () => {
  const database = await createDatabase();
  afterTest(() => database.drop());
  const program = withRoomFor(2000, ["serve", "--port", "0", "--database", database.url]);
  const gateway = new Client((await program.printed(/serving (\S+)\n/))[1]!, ADMIN_KEY);
  await gateway.data(SHOP);
  const replies = [];
  while (replies.length < 60) replies.push(await gateway.send(ENQUEUE, { tasks: BATCH }));
  expect([...new Set(replies.map(codeOf))]).toEqual(["OK", "UNAVAILABLE"]);
  expect(replies.at(-1).errors[0].message).toMatch(/disk may be full. Nothing was saved/);
  const pending = 10 * replies.filter((reply) => !reply.errors).length;
  expect(await gateway.one(COUNTS)).toEqual({ job: { taskCounts: { pending } } });
  expect((await program.kill("SIGTERM")).code).toBe(0);

  const roomy = await startGatewayProcess({ database });
  expect(await database.query("PRAGMA integrity_check")).toEqual([{ integrity_check: "ok" }]);
  expect(await database.query("SELECT COUNT(*) AS pending FROM tasks")).toEqual([{ pending }]);
  await roomy.data(ENQUEUE, { tasks: BATCH });
  expect(await roomy.one(COUNTS)).toEqual({ job: { taskCounts: { pending: pending + 10 } } });
});

test("the manual's backup, taken during writes, restores one moment's state, and its work can be finished", async () => {
  const folder = temporaryFolder();
  const manual = readFileSync(path.join(ROOT, "docs/operations.md"), "utf8");
  const [backUp, restore] = [...manual.split("## Backup")[1]!.matchAll(/```sh\n([^`]*)```/g)].map(([, text]) => text);
  const run = (commands?: string) =>
    new Program("sh", ["-ec", `tickgate() { "$NODE" "$CLI" "$@"; }\n${commands}`], {
      cwd: folder,
      env: { NODE: process.execPath, CLI },
    }).output();
  const database = `sqlite:${folder}/.tickgate/tickgate.db`;
  const live = await startGatewayProcess({ database: { url: database } as any });
  await live.data(SHOP);
  await live.data(ENQUEUE, { tasks: BATCH });

  let done = false;
  const backup = run(backUp).finally(() => (done = true));
  for (let calls = 0; !done && calls < 5000; calls++) await live.data(ENQUEUE, { tasks: Array(10).fill({}) });
  expect(await backup).toMatch(/^Backed up/);
  expect(readdirSync(folder).sort()).toEqual([".tickgate", "backup.db"]);
  expect(statSync(path.join(folder, "backup.db")).mode & 0o777).toBe(0o600);
  await live.data(`mutation { createApp(name: "too-late") { id } }`);
  await live.program.kill("SIGKILL");

  await run(restore);
  const restored = await live.startAgain();
  expect(await restored.one("{ apps { nodes { name } } }")).toEqual({ nodes: [{ name: "shop" }] });
  const copy = new Sqlite(database.slice("sqlite:".length), { readonly: true });
  afterTest(() => copy.close());
  const pending = copy.prepare("SELECT COUNT(*) FROM tasks").pluck().get() as number;
  expect([pending % 10, copy.pragma("journal_mode", { simple: true })]).toEqual([0, "wal"]);
  expect(await restored.one(COUNTS)).toEqual({ job: { taskCounts: { pending } } });

  const { id } = await restored.one(`mutation { connectWorker(input: { app: "shop", instance: "a" }) { id } }`);
  const { leases } = await restored.one(
    `mutation { claimTasks(workerId: "${id}", jobs: ["mail"]) { leases { token task { payload } } } }`,
  );
  expect(leases[0].task).toEqual(BATCH[0]);
  const report = `mutation { reportTasks(reports: [{ token: "${leases[0].token}", outcome: SUCCEEDED }]) { status } }`;
  expect(await restored.one(report)).toEqual([{ status: "ACCEPTED" }]);
});

test("a backup never replaces a file, and one that fails leaves nothing behind", async () => {
  const gateway = await startGateway();
  await gateway.createJob("mail");
  for (let count = 0; count < 10; count++) await gateway.enqueue("mail", BATCH);
  const folder = temporaryFolder();
  const [taken, fresh, foreign] = ["taken.db", "fresh.db", "foreign.db"].map((name) => path.join(folder, name));
  writeFileSync(taken!, "precious");
  new Sqlite(foreign).exec("CREATE TABLE notes (text)").close();
  const backup = (file: string, database = gateway.database.url) => ["backup", file, "--database", database];

  expect(await failureOf(tickgate(backup(taken!)))).toContain(`${taken} exists already`);
  expect(await failureOf(withRoomFor(500, backup(fresh!)))).toMatch(/^tickgate: cannot back up .*(disk|I\/O)/);
  expect(await failureOf(tickgate(backup(`${folder}/no/copy.db`)))).toContain(`there is no folder ${folder}/no`);
  expect(await failureOf(tickgate(backup(fresh!, `sqlite:${folder}/typo.db`)))).toContain("there is no");
  expect(await failureOf(tickgate(backup(fresh!, `sqlite:${foreign}`)))).toContain("not a Tickgate database");
  expect(await failureOf(tickgate(backup(fresh!, "mysql://me@127.0.0.1/jobs")))).toContain("mysqldump");
  expect(readdirSync(folder).sort()).toEqual(["foreign.db", "taken.db"]);
  expect(readFileSync(taken!, "utf8")).toBe("precious");
});
