import {
  checkDelay,
  checkDuration,
  checkItems,
  checkLabel,
  checkName,
  checkPositive,
  checkRetries,
  checkText,
  type Bounds,
  type Check,
} from "../input/checks";
import { checkTemplates } from "../time/templates";
import { checkTimezone } from "../time/zone";
import { checkJson, type Json } from "../values/json";
import { distinct } from "../values/lists";
import type { InputOf, PlainKind, Settings, ValueType } from "./setting";

const asGiven = <T>(_field: string, value: T): T => value;

function checkData(field: string, value: NonNullable<Json>) {
  checkJson(field, value);
  return value;
}

function checkTemplated(field: string, value: NonNullable<Json>) {
  checkTemplates(field, checkData(field, value));
  return value;
}

const plain = <T>(kind: PlainKind, check: Check<T>): ValueType<T> => ({ kind, check });

const int = (check: Check<number> & Bounds): ValueType<number> => ({ ...check, kind: "int", check });
const float = (check: Check<number> & Bounds): ValueType<number> => ({ ...check, kind: "float", check });

/** The types that a setting can have. */
export const Types = {
  text: plain<string>("text", checkText),
  label: plain("text", checkLabel),
  textWith: (check: Check<string>) => plain("text", check),
  name: plain("name", checkName),
  /** A name on the way in, and the thing that it names on the way out. Its setting needs `column: false`. */
  reference: plain("reference", checkName),
  zone: plain("zone", checkTimezone),
  boolean: plain<boolean>("boolean", asGiven),
  time: plain<number>("time", asGiven),
  json: plain("json", checkData),
  /** JSON whose strings may hold date templates. */
  template: plain("json", checkTemplated),
  int,
  float,
  /** A whole number from 1 up. */
  positive: int(checkPositive),
  retries: int(checkRetries),
  /** Seconds, which may be none. */
  delay: float(checkDelay),
  /** Seconds, more than none. */
  duration: float(checkDuration),
  oneOf: <Word extends string>(values: Record<Word, Word>): ValueType<Word> => ({
    kind: "enum",
    values,
    check: asGiven,
  }),

  /** Unless it has a check of its own, a list checks each item and drops the repeats. */
  list: <T>(item: ValueType<T>, check?: Check<T[]>): ValueType<T[]> => ({
    kind: "list",
    item,
    check: check ?? ((field, items) => distinct(checkItems(field, items).map((one) => item.check(field, one)))),
  }),

  /** `name` is its type in the API, and with "Input" added, its input type. */
  object: <S extends Settings>(name: string, fields: S): ValueType<InputOf<S>> => ({
    kind: "object",
    name,
    fields,
    check: (field, given: Record<string, unknown>) =>
      Object.fromEntries(
        Object.entries(fields).map(([part, one]) => [
          part,
          given[part] == null ? (one.default ?? null) : one.type.check(`${field}.${part}`, given[part]),
        ]),
      ) as InputOf<S>,
  }),
};
