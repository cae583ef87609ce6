import { Refusal } from "../rules";

/** Why the database cannot do some work, where that is no fault of the work. */
export interface Trouble {
  /** Completes "The database …". */
  state: string;
  /** What may help at once: another try, a try on a new connection, or nothing. */
  remedy: "retry" | "reconnect" | null;
}

/** Another transaction was in the way, and a new try will see its work. */
export const CONTENTION: Trouble = { state: "is too busy", remedy: "retry" };
export const DISCONNECTED: Trouble = { state: "is out of reach", remedy: "reconnect" };
export const READ_ONLY: Trouble = { state: "is read-only: it is a replica, or in a switchover", remedy: "reconnect" };
export const LOCKED: Trouble = { state: "is locked against writes, as during a backup", remedy: null };
export const STALLED: Trouble = { state: "is not finishing its commits", remedy: null };
export const UNWRITABLE: Trouble = { state: "cannot be written to; its disk may be full", remedy: null };

export const unavailable = (reason: string, cause?: unknown): Refusal =>
  new Refusal("UNAVAILABLE", reason, undefined, { cause });

export const nothingSaved = ({ state }: Trouble, cause: unknown = new Error(`The database ${state}`)): Refusal =>
  unavailable(`The database ${state}. Nothing was saved. Try again shortly.`, cause);

export const maybeSaved = (what: string, cause: unknown): Refusal =>
  unavailable(`The database ${what}, so the change may or may not be saved. Try again with the same key.`, cause);

export const isOutage = (error: unknown): boolean => error instanceof Refusal && error.code === "UNAVAILABLE";
