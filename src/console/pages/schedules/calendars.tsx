import { Pencil, Plus, Trash2 } from "lucide-react";
import { Link } from "wouter";
import { Action } from "../../actions/action";
import { write } from "../../api/client";
import { graphql, type ResultOf, type VariablesOf } from "../../api/graphql";
import { useLive } from "../../api/live";
import { watch } from "../../api/watches";
import { nameField } from "../../forms/common-fields";
import type { FieldSpec } from "../../forms/values";
import { useApp, useFilters } from "../../state/scope";
import { words } from "../../ui/format";
import { Card, Empty, Loaded, Page } from "../../ui/layout";
import { MonthGrid, WEEKDAYS } from "../../ui/month-grid";
import { Table } from "../../ui/table";
import { SlotGrid } from "./slot-grid";

const CALENDARS = graphql(`
  query Calendars($app: String!) {
    eventCursor
    app(name: $app) {
      calendars {
        id
        name
        weekend
        holidays
        workdays
      }
      schedules(first: 1000) {
        nodes {
          id
          name
          calendar {
            id
          }
        }
      }
    }
  }
`);

const CREATE = graphql(`
  mutation CreateCalendar($app: String!, $name: String!, $input: CalendarInput!) {
    createCalendar(app: $app, name: $name, input: $input) {
      id
    }
  }
`);

const UPDATE = graphql(`
  mutation UpdateCalendar($id: ID!, $input: CalendarInput!) {
    updateCalendar(id: $id, input: $input) {
      id
    }
  }
`);

const DELETE = graphql(`
  mutation DeleteCalendar($id: ID!) {
    deleteCalendar(id: $id)
  }
`);

type App = NonNullable<ResultOf<typeof CALENDARS>["app"]>;
type Input = VariablesOf<typeof UPDATE>["input"];

const DAYS: FieldSpec<keyof Input>[] = [
  { name: "weekend", label: "Weekend", kind: "set", options: WEEKDAYS },
  {
    name: "holidays",
    label: "Holidays",
    kind: "lines",
    hint: "One on each line: 2027-01-01, or 2027-02-06..2027-02-12.",
  },
  { name: "workdays", label: "Workdays", kind: "lines", hint: "Open whatever else says, and written the same way." },
];

function CalendarActions({ calendar, used }: { calendar: App["calendars"][number]; used: boolean }) {
  const { id, name } = calendar;
  const text = used && "The coming slots of its schedules move at once.";
  return (
    <span className="row end">
      <Action<Input>
        least="OPERATOR"
        label="Edit"
        icon={Pencil}
        ask={{ title: `Edit ${name}`, text, confirm: "Save changes", fields: DAYS, initial: calendar, edits: true }}
        run={(input) => write(UPDATE, { id, input }).then(() => `Saved ${name}.`)}
      />
      {!used && (
        <Action
          least="OPERATOR"
          label="Delete"
          icon={Trash2}
          tone="danger"
          ask={{ title: `Delete ${name}?`, text: "No schedule uses it.", confirm: "Delete" }}
          run={() => write(DELETE, { id }).then(() => `Deleted ${name}.`)}
        />
      )}
    </span>
  );
}

function Calendars({ calendars, schedules }: App) {
  const filters = useFilters();
  const usersOf = (id: string) => schedules.nodes.filter(({ calendar }) => calendar?.id === id);
  const asked = filters.get("calendar");
  const picked = calendars.find(({ id, name }) => name === asked || id === asked) ?? calendars[0];
  const users = picked ? usersOf(picked.id) : [];
  const schedule = users.find(({ name }) => name === filters.get("schedule")) ?? users[0];
  return (
    <>
      <Card>
        <Table
          label="Calendars"
          rows={calendars}
          columns={[
            ["Calendar", ({ name }) => <Link href={filters.hrefWith({ calendar: name, schedule: null })}>{name}</Link>],
            ["Weekend", ({ weekend }) => weekend.map(words).join(", ") || "None", "minor"],
            [
              "Show the slots of",
              ({ id, name: calendar }) => (
                <span className="row">
                  {usersOf(id).map(({ name }) => (
                    <Link key={name} href={filters.hrefWith({ calendar, schedule: name })}>
                      {name}
                    </Link>
                  ))}
                </span>
              ),
              "wide",
            ],
            ["", (calendar) => <CalendarActions calendar={calendar} used={usersOf(calendar.id).length > 0} />],
          ]}
          empty={<Empty title="No calendars yet">Create one, and then choose it in each schedule's form.</Empty>}
        />
      </Card>
      {schedule ? (
        <SlotGrid key={schedule.id} id={schedule.id} />
      ) : (
        picked && <MonthGrid title={picked.name} calendar={picked} />
      )}
    </>
  );
}

export function CalendarsPage() {
  const app = useApp();
  const live = useLive(CALENDARS, { app }, [watch.nodes(app)]);
  const create = (
    <Action<Input & { name: string }>
      least="OPERATOR"
      label="New calendar"
      icon={Plus}
      tone="primary"
      ask={{
        title: "New calendar",
        confirm: "Create calendar",
        fields: [nameField(true), ...DAYS],
        initial: { weekend: ["SAT", "SUN"] },
      }}
      run={({ name, weekend = [], ...input }) =>
        write(CREATE, { app, name, input: { ...input, weekend } }).then(() => `Created ${name}.`)
      }
    />
  );
  return (
    <Page
      title="Calendars"
      within="schedules"
      about="Which days are open, for the schedules that go by them."
      actions={create}
    >
      <Loaded live={live}>{({ app }) => app && <Calendars {...app} />}</Loaded>
    </Page>
  );
}
