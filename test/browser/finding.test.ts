import type { Page } from "playwright-core";
import { confirm, field, follow, press, reaches, refused, row, shows, signedIn, visit } from "../support/browser";
import { DAY, startGateway } from "../support/gateway";

const STEPS = [{ name: "send", job: "mail" }];
const idsIn = (page: Page) => page.locator("tbody tr a.id").allInnerTexts();

async function find(page: Page, text: string): Promise<void> {
  await field(page, "Find an id, key, tag or name").fill(text);
  await page.keyboard.press("Enter");
}

test("one box finds an id, a part of a key or name, and a tag", async () => {
  const gateway = await startGateway();
  await gateway.createJob("mail", { displayName: "Invoices by post" });
  await gateway.enqueue("mail", [{ key: "Invoice-1042" }, { tags: ["invoice"] }, {}]);
  await gateway.trigger(await gateway.createSchedule("night", { steps: STEPS }), { title: "March invoices" });
  await gateway.connect("invoice-box");
  await gateway.data(`mutation {
    createPool(app: "shop", name: "invoice-api", input: { maxConcurrency: 1 }) { id }
    first: createCalendar(app: "shop", name: "bank-days", input: { weekend: [SAT] }) { id }
    createCalendar(app: "shop", name: "invoice-days", input: { weekend: [SUN] }) { id } }`);
  const page = await signedIn(gateway, "/jobs");
  await row(page, "Jobs", "mail", "Invoices by post");
  await find(page, " invoice ");
  await row(page, "Jobs", "mail");
  await row(page, "Tasks with this in the key", "task_1");
  await row(page, "Tasks with this tag", "task_2");
  await row(page, "Runs with this in the title or key", "run_1");
  await row(page, "Pools", "invoice-api");
  await row(page, "Calendars", "invoice-days");
  await row(page, "Workers", "invoice-box");
  await follow(page, "invoice-days");
  await page.getByRole("heading", { name: "invoice-days" }).waitFor();
  await find(page, "100%");
  await shows(page, "Nothing in shop matches");
  await find(page, "TASK_3");
  await page.waitForURL("/tasks/task_3?app=shop");
  await find(page, "pool_9");
  await shows(page, "Nothing in shop matches");
  await find(page, "calendar_2");
  await page.getByRole("heading", { name: "invoice-days" }).waitFor();
  await gateway.createApp("warehouse");
  await visit(page, `/search?q=${await gateway.connect("picker-7", { app: "warehouse" })}`);
  await page.waitForURL("/workers?app=warehouse");
});

test("runs and tasks are narrowed to local days, and a list pages both ways and is come back to as it was", async () => {
  const gateway = await startGateway();
  await gateway.createJob("mail");
  const schedule = await gateway.createSchedule("night", { overlap: "ALLOW", steps: STEPS });
  for (let day = 0; day < 3; day++) {
    await gateway.trigger(schedule);
    await gateway.clock.advance(DAY);
  }
  const page = await signedIn(gateway, "/runs");
  for (const label of ["Created from", "Created to"]) await field(page, label).fill("2027-03-02");
  await page.getByRole("link", { name: "run_3" }).waitFor({ state: "detached" });
  await row(page, "Runs", "run_2", "#2");
  expect(await idsIn(page)).toEqual(["run_2"]);
  await follow(page, "run_2");
  await follow(page, "← All runs");
  await page.waitForURL(/from=2027-03-02&to=2027-03-02/);
  await field(page, "Created to").fill("2027-03-01");
  await shows(page, "The first day is after the last.");

  await gateway.enqueue("mail", 160);
  await visit(page, "/tasks?from=2027-03-04");
  for (const [link, first] of [
    ["Next page", 113],
    ["Next page", 63],
    ["Next page", 13],
    ["Previous page", 63],
    ["Previous page", 113],
  ] as const) {
    await follow(page, link);
    await page.locator("tbody tr:first-child", { hasText: `task_${first}` }).waitFor();
  }
});

test("the audit log is searched by any part, names a worker, and links into its app", async () => {
  const gateway = await startGateway();
  await gateway.createApp("warehouse");
  const id = await gateway.connect("picker-7", { app: "warehouse" });
  await gateway.data("mutation ($id: ID!) { setWorkerEnabled(id: $id, enabled: false) { id } }", { id });
  const page = await signedIn(gateway, "/audit?app=shop&scope=all&search=WORKERen");
  expect(await page.locator("tbody tr").count()).toBe(1);
  await follow(page, "picker-7");
  await page.waitForURL("/workers?app=warehouse");
});

test("a long error is folded and shown once, and a child's task leads to its group", async () => {
  const gateway = await startGateway();
  await gateway.createJob("mail", { maxRetries: 0 });
  await gateway.createSchedule("child", { steps: STEPS });
  const name = "reconcile_every_ledger_in_europe";
  const group = await gateway.trigger(await gateway.createSchedule("group", { steps: [{ name, schedule: "child" }] }));
  await gateway.fail(await gateway.claim("mail"), { error: { message: `${"It broke. ".repeat(300)}THE END` } });
  const page = await signedIn(gateway, "/tasks/task_1");
  expect(await page.locator(".failure").count()).toBe(1);
  expect(await page.locator(".failure").innerText()).not.toContain("THE END");
  await page.getByText("Whole message").click();
  expect(await page.locator(".failure").innerText()).toContain("THE END");
  await page.getByRole("alert").getByRole("link", { name: group }).click();
  await page.getByRole("heading", { name: "group #1" }).waitFor();
  expect((await page.getByRole("alert").innerText()).length).toBeLessThan(400);
  const label = page.getByRole("link", { name: `${name} Failed` }).locator("strong");
  expect(await label.evaluate((text) => text.scrollWidth - text.clientWidth)).toBe(0);
});

test("a form asks before its typing is lost, by a link or by going back", async () => {
  const page = await signedIn(await startGateway(), "/jobs");
  await follow(page, "New job");
  await field(page, "Name").fill("mail");
  const answers = [false, false, true];
  page.on("dialog", (dialog) => (answers.shift() ? dialog.accept() : dialog.dismiss()));
  await follow(page, "Runs");
  await Promise.all([page.waitForEvent("dialog"), page.evaluate("history.back()")]);
  expect(await field(page, "Name").inputValue()).toBe("mail");
  await follow(page, "Runs");
  await shows(page, "No runs yet");
  expect(answers).toEqual([]);
});

test("Escape asks before it closes a dialog that has typing in it, however often it is pressed", async () => {
  const page = await signedIn(await startGateway(), "/keys");
  const answers = [false, false, false, true];
  page.on("dialog", (dialog) => (answers.shift() ? dialog.accept() : dialog.dismiss()));
  await press(page, "New key");
  await page.keyboard.press("Escape");
  await page.getByRole("dialog").waitFor({ state: "detached" });

  await press(page, "New key");
  await field(page, "Name").fill("finance");
  for (let presses = 0; presses < 3; presses++) await page.keyboard.press("Escape");
  expect(await field(page, "Name").inputValue()).toBe("finance");
  await page.keyboard.press("Escape");
  await page.getByRole("dialog").waitFor({ state: "detached" });
  expect(answers).toEqual([]);
});

test("a step's error goes when the step moves, and a form takes times and zones as people write them", async () => {
  const gateway = await startGateway();
  await gateway.createJob("mail");
  const id = await gateway.createSchedule("night", {
    cron: "@daily",
    steps: [...STEPS, { name: "again", job: "mail" }],
  });
  const page = await signedIn(gateway, `/schedules/${id}/edit`);
  await field(page, "On error").first().fill("nowhere");
  await press(page, "Save changes");
  await refused(page, "On error", /nowhere/);
  await page.getByRole("button", { name: "Move down" }).first().click();
  expect(await page.locator('[aria-invalid="true"]').count()).toBe(0);
  const zones = await page.locator("datalist option").evaluateAll((all) => all.map((one) => one.getAttribute("value")));
  expect(zones).toEqual(expect.arrayContaining(["UTC", "Asia/Kolkata", "Europe/Kyiv"]));

  page.on("dialog", (dialog) => dialog.accept());
  await visit(page, "/jobs/job_1/edit");
  await page.locator("details").evaluateAll((all) => all.forEach((one) => one.setAttribute("open", "")));
  await field(page, "Quiet hours").fill("22:00 - 06:00");
  await press(page, "Save changes");
  await reaches(page, "Enabled");
  expect(await gateway.read("job_1", "quietHours")).toEqual({ quietHours: ["22:00-06:00"] });
});

test("a wrong address gets a page, and a deleted job is named without a link", async () => {
  const gateway = await startGateway();
  const job = await gateway.createJob("mail");
  await gateway.enqueue("mail");
  await gateway.act("deleteJob", job, "");
  const page = await signedIn(gateway, "/tasks");
  await row(page, "Tasks", "mail (deleted)");
  expect(await page.getByRole("link", { name: "mail" }).count()).toBe(0);
  await visit(page, "/runs/foo");
  await shows(page, "There is no such run");
  expect((await page.goto("/nope"))!.status()).toBe(404);
  await page.getByRole("navigation", { name: "Sections" }).waitFor();
});

test("the keyboard leaves the API's editor, stays on the page after an action, and copies a secret", async () => {
  const gateway = await startGateway();
  await gateway.createJob("mail");
  await gateway.enqueue("mail");
  const page = await signedIn(gateway, "/api", { permissions: ["clipboard-read", "clipboard-write"] });
  const focused = () => page.evaluate("document.activeElement.tagName");
  await page.locator(".graphiql-query-editor .CodeMirror").click();
  await page.keyboard.press("Escape");
  expect(await focused()).toBe("BUTTON");

  await visit(page, "/tasks/task_1");
  await confirm(page, "Cancel", "Yes, cancel");
  await reaches(page, "Cancelled");
  expect(await focused()).not.toBe("BODY");

  await visit(page, "/keys");
  await confirm(page, "New key", "Create key", { Name: "finance" });
  await press(page, "Copy");
  await shows(page, "Copied the secret.");
  expect(await page.evaluate("navigator.clipboard.readText()")).toBe(await field(page, "Secret").inputValue());
});
