import { graphql } from "../../api/graphql";
import { useLive } from "../../api/live";
import { watch } from "../../api/watches";
import { useApp } from "../../state/scope";
import { MonthGrid } from "../../ui/month-grid";

const MOST_SLOTS = 400;

const SLOTS = graphql(`
  query ComingSlots($id: ID!, $count: Int!) {
    eventCursor
    schedule(id: $id) {
      name
      timezone
      excludedDates
      upcoming(count: $count)
      calendar {
        name
        weekend
        holidays
        workdays
      }
    }
  }
`);

/** A schedule's coming slots, on the days of its calendar. */
export function SlotGrid({ id }: { id: string }) {
  const live = useLive(SLOTS, { id, count: MOST_SLOTS }, [watch.nodes(useApp())], {
    staleAt: ({ schedule }) => schedule?.upcoming[0],
  });
  const schedule = live.data?.schedule;
  if (!schedule?.calendar) return null;
  const { name, calendar, timezone, upcoming, excludedDates } = schedule;
  const title = `${name} on the calendar ${calendar.name}`;
  return (
    <MonthGrid
      title={title}
      calendar={calendar}
      timezone={timezone}
      slots={upcoming}
      excluded={excludedDates}
      cutOff={upcoming.length === MOST_SLOTS}
    />
  );
}
