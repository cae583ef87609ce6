import { startGateway } from "../support/gateway";
import { times } from "../support/oversized";
import { TRANSPORTS } from "../support/streams";

it("sends every event of a burst whose rows are over 32 MB together", async () => {
  const api = await startGateway();
  await api.createJob("mail");
  const large = "x".repeat(200_000);
  const ids: string[] = [];
  const after = await api.cursor();
  for (let call = 0; call < 5; call++) {
    ids.push(...(await api.enqueue("mail", Array(20).fill({ payload: large }))));
    await api.report(await api.claim("mail", {}, "id"), { output: large });
  }
  const query = `subscription { taskUpdated(after: "${after}", filter: { states: [SUCCEEDED] }) { task { id } } }`;
  const heard = await Promise.all(TRANSPORTS.map(([, subscribe]) => subscribe(api, query, {}).take(100)));
  for (const events of heard) expect(events.map(({ task }) => task.id)).toEqual(ids);
});

it("executes events apart when their estimates are over the limit together", async () => {
  const api = await startGateway();
  await api.createJob("mail");
  const after = await api.cursor();
  const ids = await api.enqueue("mail", 3);
  const pages = times(60, (at) => `a${at}: logs(first: 1000) { nodes { message } }`);
  api.statements.length = 0;
  const events = await api
    .subscribe(`subscription { taskUpdated(after: "${after}") { task { id ${pages} } } }`)
    .take(3);
  expect(events.map(({ task }) => task.id)).toEqual(ids);
  expect(api.statements.filter((statement) => /OCTET_LENGTH\(output\)/.test(statement))).toHaveLength(3);
});

it("refuses just the event that is over 32 MB by itself", async () => {
  const api = await startGateway();
  await api.createJob("mail");
  const after = await api.cursor();
  await api.enqueue("mail", [{}, { payload: "x".repeat(250_000) }, {}]);
  const copies = times(140, (at) => `a${at}: payload`);
  const stream = api.subscribe(`subscription { taskUpdated(after: "${after}") { taskId task { ${copies} } } }`);
  expect(await stream.next()).toMatchObject({ taskId: "task_1" });
  await expect(stream.next()).rejects.toMatchObject([{ extensions: { code: "LIMIT_EXCEEDED" } }]);
  expect(await stream.next()).toMatchObject({ taskId: "task_3" });
});
