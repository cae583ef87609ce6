import { field, press, reaches, shows, signedIn } from "../support/browser";
import { startGateway } from "../support/gateway";
import { sendText } from "../support/raw-text";

const BIG = "1234567890123456789";

test("a payload is shown and edited with all of its digits", async () => {
  const gateway = await startGateway();
  await gateway.one(`mutation { createJob(app: "shop", name: "mail", input: { payload: { id: ${BIG} } }) { id } }`);
  await gateway.enqueue("mail");
  const page = await signedIn(gateway, "/tasks/task_1");
  await shows(page, new RegExp(`"id": ${BIG}`));

  await page.goto(new URL("/jobs/job_1/edit", gateway.url).href);
  const payload = field(page, "Payload");
  await payload.fill((await payload.inputValue()).replace("}", ', "far": 1e400 }'));
  await press(page, "Save changes");
  await reaches(page, "Enabled");
  expect(await sendText("POST", gateway, "{ jobs { nodes { payload } } }")).toContain(`{"id":${BIG},"far":1e400}`);
});

test("GraphiQL keeps the digits of its variables, of a reply and of an event", async () => {
  const gateway = await startGateway();
  await gateway.createJob("mail");
  const page = await signedIn(gateway, "/api");
  const type = async (editor: string, text: string) => {
    const box = page.locator(`${editor} .CodeMirror`).first();
    await box.waitFor({ state: "attached" });
    await box.evaluate((element: any, value) => element.CodeMirror.setValue(value), text);
  };
  const run = async (query: string, expected: RegExp) => {
    await type(".graphiql-query-editor", query);
    await page.getByRole("button", { name: /Execute query/ }).click();
    await page.locator(".result-window", { hasText: expected }).waitFor();
  };
  await type(".graphiql-editor-tool", `{ "id": ${BIG} }`);
  await run(
    'mutation ($id: JSON) { enqueueTasks(app: "shop", job: "mail", tasks: [{ payload: $id }]) { sent: payload } }',
    new RegExp(`"sent": ${BIG}`),
  );
  await run('subscription { taskUpdated(after: "event_0") { task { told: payload } } }', new RegExp(`"told": ${BIG}`));
});
