import { useApp, useFilters } from "../../state/scope";
import { Picker } from "../../ui/filters";
import { Page } from "../../ui/layout";
import { nameChoices, useNames } from "../../state/names";
import { RunTable } from "./table";

export function RunsPage() {
  const picker = (
    <Picker name="schedule" label="Schedule" choices={nameChoices("Every schedule", useNames().schedules)} />
  );
  return (
    <Page title="Runs" about="Each pass through a schedule's steps.">
      <RunTable app={useApp()} schedule={useFilters().get("schedule")} moreFilters={picker} />
    </Page>
  );
}
