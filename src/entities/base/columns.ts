import type { ColumnOptions } from "typeorm";
import { jsonText, parseJson } from "../../rules";

// These say how a value is read and written. The migrations give each column its exact type on each engine.
export const INTEGER: ColumnOptions = { type: "bigint" };
/** Epoch milliseconds, which no zone or rounding rule can shift. */
export const TIME = INTEGER;
export const REAL: ColumnOptions = { type: "double" };
export const BOOLEAN: ColumnOptions = { type: "boolean" };
export const TEXT: ColumnOptions = { type: "text" };

/** Serialised by us: the engines' own JSON types reorder keys, retype strings and round numbers. */
export const JSON_TEXT: ColumnOptions = {
  type: "text",
  transformer: {
    to: (value: unknown) => (value == null ? value : jsonText(value)),
    from: (text: string | null): unknown => (text == null ? null : parseJson(text)),
  },
};

/** `name` replaces a property name that SQL reserves. */
export const orNull = (column: ColumnOptions, name?: string): ColumnOptions => ({ ...column, nullable: true, name });
