import { Pause, Play, X } from "lucide-react";
import { useEffect, useEffectEvent, useState } from "react";
import { Link } from "wouter";
import { useFilters } from "../state/scope";
import { words } from "./format";

/** Each choice is its value in the URL, and its label. The default's value is null. */
export type Choices = readonly (readonly [value: string | null, label: string])[];

export const allOr = (values: readonly string[], all = "All"): Choices => [
  [null, all],
  ...values.map((value) => [value, words(value)] as const),
];

export function Segments({ name, label, choices }: { name: string; label: string; choices: Choices }) {
  const filters = useFilters();
  return (
    <div className="segments" role="group" aria-label={label}>
      {choices.map(([value, text]) => (
        <Link key={text} href={filters.hrefWith({ [name]: value })} aria-current={filters.get(name) === value}>
          {text}
        </Link>
      ))}
    </div>
  );
}

export function Picker({ name, label, choices }: { name: string; label: string; choices: Choices }) {
  const filters = useFilters();
  const chosen = filters.get(name);
  return (
    <select aria-label={label} value={chosen ?? ""} onChange={(event) => filters.set({ [name]: event.target.value })}>
      {choices.map(([value, text]) => (
        <option key={value} value={value ?? ""}>
          {text}
        </option>
      ))}
      {!choices.some(([value]) => value === chosen) && <option>{chosen}</option>}
    </select>
  );
}

/** Goes into the URL once typing pauses. */
export function Search({ name, label }: { name: string; label: string }) {
  const filters = useFilters();
  const [typed, setTyped] = useState<string | null>(null);
  const apply = useEffectEvent((text: string) => {
    filters.set({ [name]: text }, { replace: true });
    setTyped(null);
  });
  useEffect(() => {
    const timer = typed === null ? undefined : setTimeout(() => apply(typed), 250);
    return () => clearTimeout(timer);
  }, [typed]);
  return (
    <input
      type="search"
      aria-label={label}
      placeholder={label}
      value={typed ?? filters.get(name) ?? ""}
      onChange={(event) => setTyped(event.target.value)}
    />
  );
}

/** A filter that only a link sets. */
export function Chip({ name }: { name: string }) {
  const filters = useFilters();
  const value = filters.get(name);
  if (!value) return null;
  return (
    <Link className="button" href={filters.hrefWith({ [name]: null })} aria-label={`Clear the filter ${value}`}>
      {value} <X />
    </Link>
  );
}

export function PauseButton({ paused, onChange }: { paused: boolean; onChange: (paused: boolean) => void }) {
  return (
    <button className="button" onClick={() => onChange(!paused)}>
      {paused ? <Play /> : <Pause />}
      {paused ? "Go live" : "Pause"}
    </button>
  );
}

/** Null unless the URL holds a day that exists. */
const dayIn = (text: string | null) => (text !== null && new Date(text).toJSON()?.slice(0, 10) === text ? text : null);

/** The local days that the URL names, both included, as a filter takes them. */
export function useDays(): { since: string | null; until: string | null } {
  const filters = useFilters();
  const midnight = (day: string | null, later: number) => {
    const time = new Date(`${day}T00:00`);
    return day && new Date(time.setDate(time.getDate() + later)).toISOString();
  };
  return { since: midnight(dayIn(filters.get("from")), 0), until: midnight(dayIn(filters.get("to")), 1) };
}

export function DayRange() {
  const [filters, { since, until }] = [useFilters(), useDays()];
  return (
    <>
      {Object.entries({ from: "Created from", to: "to" }).map(([name, label]) => (
        <label key={name} className="check muted">
          {label}
          <input
            type="date"
            aria-label={`Created ${name}`}
            value={filters.get(name) ?? ""}
            onChange={(event) => filters.set({ [name]: event.target.value }, { replace: true })}
          />
        </label>
      ))}
      {since && until && Date.parse(since) >= Date.parse(until) && (
        <span className="error" role="alert">
          The first day is after the last.
        </span>
      )}
    </>
  );
}
