import { cliFor } from "../support/cli";
import { onFile, serveFile } from "../support/file-commands";
import { startGateway } from "../support/gateway";
import { sendText } from "../support/raw-text";
import { afterAttempt } from "../support/sdk";
import { writeFile } from "../support/tickgate-file";

const BIG = "1234567890123456789";
const PAYLOAD = `{"id":${BIG},"far":1e400,"text":"${BIG}"}`;

test("enqueue, publish and trigger send every digit, and show prints them", async () => {
  const gateway = await startGateway();
  await gateway.createJob("mail");
  await gateway.createSchedule("night", { steps: [{ name: "a", job: "mail" }] });
  const cli = cliFor(gateway);
  const printed = await cli.text(`enqueue shop/mail ${PAYLOAD} --idempotency-field id --json`);
  expect(printed).toContain(`"key": "${BIG}"`);
  expect(printed.replace(/\s/g, "")).toContain(`"payload":${PAYLOAD}`);
  expect(await cli.text("show task_1")).toContain(PAYLOAD);
  await cli.text(`publish shop/orders ${PAYLOAD}`);
  await cli.text(`trigger shop/night --params ${PAYLOAD}`);
  const query =
    '{ runs { nodes { params } } app(name: "shop") { topic(name: "orders") { messages { nodes { payload } } } } }';
  expect((await sendText("POST", gateway, query)).split(PAYLOAD)).toHaveLength(3);
});

test("a file's numbers are applied and exported with every digit, and a change in the last one is seen", async () => {
  const gateway = await startGateway();
  const cli = cliFor(gateway);
  const apply = (text: string) => onFile(gateway, "apply", writeFile(text)).output();
  await apply(`app: shop
jobs:
  mail: { payload: { id: ${BIG}, far: 1e400, text: "${BIG}" } }
schedules:
  night: { metadata: ${BIG}, params: [-1e-400, "1e400"], steps: [{ job: mail, params: 0.12345678901234567890123 }] }
`);
  const stored = await sendText(
    "POST",
    gateway,
    "{ jobs { nodes { payload } } schedules { nodes { metadata params } } }",
  );
  expect(stored).toContain(PAYLOAD);
  expect(stored).toContain(`{"metadata":${BIG},"params":[-1e-400,"1e400"]}`);

  const exported = await cli.text("export");
  for (const line of [`id: ${BIG}`, "far: 1e400", `text: "${BIG}"`, "params: 0.12345678901234567890123"])
    expect(exported).toContain(` ${line}\n`);
  expect(await apply(exported)).toContain("Nothing changed.");
  expect(await apply(exported.replace(`id: ${BIG}`, "id: 1234567890123456788"))).toContain("payload.id: (changed)");
});

test("the fixed body of an http handler is sent with every digit", async () => {
  const gateway = await startGateway();
  const query = 'mutation ($id: JSON) { enqueueTasks(app: "shop", job: "mail", tasks: [{ payload: $id }]) { id } }';
  const file = writeFile(`app: shop
jobs:
  mail:
  call:
    http:
      url: ${gateway.url}
      headers: { authorization: Bearer ${gateway.key} }
      body: { query: '${query}', variables: { id: ${BIG} } }
`);
  await serveFile(gateway, file);
  await afterAttempt(gateway, (await gateway.enqueue("call"))[0]!, "state");
  expect(await sendText("POST", gateway, "{ tasks { nodes { payload } } }")).toContain(`{"payload":${BIG}}`);
});
