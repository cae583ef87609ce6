import { useState, type ReactNode } from "react";
import { Link } from "wouter";
import type { PAGE, ResultOf } from "../api/graphql";
import { useFilters } from "../state/scope";

/** A phone leaves out `minor` columns. A `wide` one takes the room that is left, and `when` stays by it. */
export type Column<Row> = [
  title: string,
  cell: (row: Row) => ReactNode,
  look?: "number" | "minor" | "number minor" | "number when" | "wide" | "wide minor",
];

export interface Selection {
  ids: string[];
  set: (ids: string[]) => void;
  /** Whether the list holds still: the user has paused it, or is picking rows. */
  paused: boolean;
  pause: (paused: boolean) => void;
}

/** The rows that are ticked, which are forgotten when the view changes. */
export function useSelection(view: unknown): Selection {
  const key = JSON.stringify(view);
  const [ticked, setTicked] = useState({ key, ids: [] as string[] });
  const [held, setHeld] = useState(false);
  const set = (ids: string[]) => setTicked({ key, ids });
  if (ticked.key !== key) set([]);
  const pause = (paused: boolean) => {
    setHeld(paused);
    set([]);
  };
  return { ids: ticked.ids, set, paused: held || ticked.ids.length > 0, pause };
}

function Tick({ label, ids, selection }: { label: string; ids: string[]; selection: Selection }) {
  const checked = ids.every((id) => selection.ids.includes(id));
  const others = selection.ids.filter((id) => !ids.includes(id));
  return (
    <input
      type="checkbox"
      aria-label={label}
      checked={checked}
      onChange={() => selection.set(checked ? others : [...others, ...ids])}
    />
  );
}

interface Props<Row> {
  label: string;
  rows: readonly Row[];
  columns: (Column<Row> | false)[];
  empty: ReactNode;
  page?: ResultOf<typeof PAGE>;
  /** Shown beside the pager. */
  summary?: string;
  selection?: Selection | false;
}

export function Table<Row extends { id: string }>({
  label,
  rows,
  columns,
  empty,
  page,
  summary,
  selection,
}: Props<Row>) {
  const shown = columns.filter((column) => column !== false);
  return (
    <>
      {rows.length === 0 ? (
        empty
      ) : (
        <div className="scroller" tabIndex={0} role="group" aria-label={label}>
          <table aria-label={label}>
            <thead>
              <tr>
                {selection && (
                  <th className="tick">
                    <Tick label="Select all" ids={rows.map(({ id }) => id)} selection={selection} />
                  </th>
                )}
                {shown.map(([title, , look]) => (
                  <th key={title} className={look}>
                    {title || <span className="unseen">Actions</span>}
                  </th>
                ))}
              </tr>
            </thead>
            <tbody>
              {rows.map((row) => (
                <tr key={row.id}>
                  {selection && (
                    <td className="tick">
                      <Tick label={`Select ${row.id}`} ids={[row.id]} selection={selection} />
                    </td>
                  )}
                  {shown.map(([title, cell, look]) => (
                    <td key={title} data-title={title} className={title ? look : `actions ${look ?? ""}`}>
                      {cell(row)}
                    </td>
                  ))}
                </tr>
              ))}
            </tbody>
          </table>
        </div>
      )}
      {page && <Pager {...page} summary={rows.length > 0 ? summary : undefined} />}
    </>
  );
}

function Pager({ hasNextPage, endCursor, summary }: ResultOf<typeof PAGE> & { summary?: string }) {
  const filters = useFilters();
  const isFirst = filters.get("after") === null;
  if (isFirst && !hasNextPage && !summary) return null;
  return (
    <div className="pager">
      <span className="muted">{summary}</span>
      {!isFirst && (
        <Link className="button" href={filters.hrefWith({})}>
          First page
        </Link>
      )}
      {hasNextPage && (
        <Link className="button" href={filters.hrefWith({ after: endCursor })}>
          Next page
        </Link>
      )}
    </div>
  );
}
