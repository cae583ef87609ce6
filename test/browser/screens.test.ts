import { answer, asks, confirm, field, follow, press, row, shows, signedIn, visit } from "../support/browser";
import { startGateway } from "../support/gateway";
import { startReceiver, verified } from "../support/receiver";

test("a webhook is created, tested, edited and deleted, and a test that fails says why", async () => {
  const [gateway, receiver] = [await startGateway({ webhookHosts: ["127.0.0.1"] }), await startReceiver()];
  const page = await signedIn(gateway, "/alerts");
  await follow(page, "Webhooks");
  await confirm(page, "New webhook", "Create webhook", { Name: "ops", URL: receiver.url });
  await press(page, "Test");
  await shows(page, "Delivered a test to ops.");
  const secret = await field(page, "Secret").inputValue();
  expect(verified(secret, await receiver.request(1), gateway.clock.now()).type).toBe("webhook.test");

  receiver.answer = (response) => response.writeHead(500).end();
  await press(page, "Test");
  await shows(page, /The test of ops was not delivered: .*500/);
  await row(page, "Webhooks", "ops", "Failed", "500");

  await press(page, "Edit");
  await page.getByRole("group", { name: "Runs that become" }).getByLabel("Failed").check();
  await answer(page, "Save changes");
  expect(await gateway.read("webhook_1", "runStates url")).toEqual({ runStates: ["FAILED"], url: receiver.url });
  await confirm(page, "Delete", "Delete");
  await shows(page, "No webhooks yet");
});

test("an alert is resolved by hand", async () => {
  const gateway = await startGateway();
  await gateway.createJob("mail", { maxRetries: 0 });
  await gateway.enqueue("mail");
  await gateway.fail(await gateway.claim("mail"));
  const page = await signedIn(gateway, "/alerts");
  await confirm(page, "Resolve", "Resolve");
  await shows(page, "No alerts");
  expect((await gateway.read("alert_1", "resolvedAt")).resolvedAt).not.toBeNull();
});

test("a calendar is created, and its month shows where a schedule's slots fall", async () => {
  const gateway = await startGateway();
  await gateway.createJob("mail");
  const page = await signedIn(gateway, "/schedules");
  await follow(page, "Calendars");
  await confirm(page, "New calendar", "Create calendar", { Name: "bank", Holidays: "2027-03-03" });
  const steps = [{ name: "send", job: "mail" }];
  const timetable = { cron: "0 23 * * *", timezone: "Europe/Berlin", excludedDates: ["2027-03-10..2027-03-11"] };
  await gateway.createSchedule("pay", { ...timetable, calendar: "bank", steps });
  const slots = page.locator("td:has(mark)");
  const days = async () => (await slots.locator("strong").allInnerTexts()).slice(0, 5).map(Number);
  await slots.first().getByText("23:00").waitFor();
  expect(await days()).toEqual([1, 2, 4, 5, 8]);
  expect(await page.locator("td", { hasText: "Excluded" }).locator("strong").allInnerTexts()).toEqual(["10", "11"]);
  await shows(page, "Shaded days are closed, or excluded by the schedule.");

  await confirm(page, "Edit", "Save changes", { Workdays: "2027-03-06" });
  await page.locator('[data-day="2027-03-06"] mark').waitFor();
  expect(await days()).toEqual([1, 2, 4, 5, 6]);
  await press(page, "Later");
  await shows(page, "April 2027");
});

test("a schedule is backfilled after a count, and the backfill is followed and cancelled", async () => {
  const gateway = await startGateway();
  await gateway.createJob("mail");
  const id = await gateway.createSchedule("night", { cron: "@daily", steps: [{ name: "send", job: "mail" }] });
  const page = await signedIn(gateway);
  await visit(page, `/schedules/${id}`);
  await press(page, "Backfill");
  await field(page, "From").fill("2027-02-01T09:00");
  await field(page, "To").fill("2027-02-04T09:00");
  await answer(page, "Preview");
  await asks(page, "3 slots");
  await answer(page, "Start backfill");
  await gateway.clock.settle();
  await gateway.report(await gateway.claim("mail"));
  await row(page, "Backfills", "Running", "1 succeeded, 1 open");
  await confirm(page, "Cancel", "Yes, cancel");
  await row(page, "Backfills", "Cancelled");
  expect(await gateway.claim("mail")).toEqual([]);
});

test("a run's graph shows how far a step and a fan-out have come", async () => {
  const gateway = await startGateway();
  for (const job of ["mail", "resize"]) await gateway.createJob(job);
  const steps = [
    { name: "send", job: "mail" },
    { name: "photos", job: "resize", forEach: "params.photos" },
  ];
  const schedule = await gateway.createSchedule("night", { execution: "CONCURRENT", steps });
  const page = await signedIn(
    gateway,
    `/runs/${await gateway.trigger(schedule, { params: { photos: [1, 2, 3, 4] } })}`,
  );
  await gateway.heartbeat([{ token: (await gateway.claim("mail"))[0].token, progress: 0.4 }]);
  await gateway.report(await gateway.claim("resize", { limit: 3 }));
  await shows(page, "Active, 40%");
  await shows(page, "Active, 3 of 4");
  expect(await field(page, "Progress of photos").getAttribute("value")).toBe("0.75");
});
