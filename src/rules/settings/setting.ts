import type { Bounds } from "../input/checks";

export type PlainKind = "text" | "name" | "zone" | "reference" | "boolean" | "time" | "json";

/** What a setting holds. `check` refuses a bad value, and returns a good one as it is to be stored. */
export type ValueType<T = unknown> = { check(this: void, field: string, value: T): T } & (
  | { kind: PlainKind }
  | ({ kind: "int" | "float" } & Bounds)
  | { kind: "enum"; values: Record<string, string> }
  | { kind: "list"; item: ValueType }
  | { kind: "object"; name: string; fields: Settings }
);

interface Options<T> {
  /** Without one, a setting is null until it is set. */
  default?: Readonly<T>;
  /** A TIME or DATA job's default, where that is another. */
  timedDefault?: T;
  /** The default in words, where it is not a fixed value. */
  defaultText?: string;
  /** What null means, where that is not "the default". */
  ifNull?: string;
  /** It must be given. For the fields of an object, which is always given whole. */
  required?: true;
  /** Its column's name, where SQL reserves its own. False: the engine stores it, and a resolver reads it. */
  column?: string | false;
}

export interface Setting<T = unknown> extends Options<T> {
  type: ValueType<T>;
  description: string;
}

/** By the name that the API gives each. One that ends in "Seconds" is a duration in tickgate.yaml. */
export type Settings = Record<string, Setting>;

export function setting<T, const Given extends Options<NoInfer<T>> = object>(
  type: ValueType<T>,
  description: string,
  options?: Given,
) {
  return { type, description, ...options } as Setting<T> & Given;
}

export type ValueOf<S extends Setting> = ReturnType<S["type"]["check"]>;
type NullOf<S> = S extends { ifNull: string }
  ? null
  : S extends { default: unknown } | { required: true }
    ? never
    : null;

/** The settings that have a column, as an entity holds them. */
export type Stored<S extends Settings> = {
  [F in keyof S as S[F] extends { column: false } ? never : F]: ValueOf<S[F]> | NullOf<S[F]>;
};

/** A field left out keeps its value, and null clears it. */
export type InputOf<S extends Settings> = { [F in keyof S]?: ValueOf<S[F]> | null } & {
  [F in keyof S as S[F] extends { required: true } ? F : never]: ValueOf<S[F]>;
};

export const isNullable = (one: Setting): boolean => !one.required && (one.default === undefined || "ifNull" in one);

export const withColumns = (settings: Settings) => Object.entries(settings).filter(([, one]) => one.column !== false);

export const defaultsOf = <S extends Settings>(settings: S, timed = false) =>
  Object.fromEntries(
    withColumns(settings).map(([field, one]) => [field, (timed ? one.timedDefault : null) ?? one.default ?? null]),
  ) as Stored<S>;

/** Checks an input and lays it over its target. `cleared` has what null becomes, where the declaration cannot say. */
export function applySettings<S extends Settings>(
  settings: S,
  target: Stored<S>,
  input: InputOf<S>,
  cleared: Record<string, unknown> = {},
): void {
  for (const field in settings) {
    const [one, value] = [settings[field] as Setting, input[field] as unknown];
    if (value === undefined || one.column === false) continue;
    const ofNull = cleared[field] ?? (isNullable(one) ? null : one.default);
    Object.assign(target, { [field]: value === null ? ofNull : one.type.check(field, value) });
  }
}

/** Only a low ceiling is worth telling. A high one is there to stop overflows. */
export const hasLowCeiling = ({ most }: Bounds): boolean => most < 1000;

/** A setting's description with its range, its default and what null means. `show` writes a value. */
export function explain(one: Setting, show: (value: unknown) => string = String): string {
  const { type, timedDefault, ifNull } = one;
  const usual = one.defaultText ?? (one.default === undefined ? "" : show(one.default));
  const text = timedDefault ? `${show(timedDefault)} for TIME and DATA, else ${usual || "none"}` : usual;
  const range = "most" in type && hasLowCeiling(type) && `${type.least} to ${type.most}.`;
  return [one.description, range, text && `Default: ${text}.`, ifNull && `Null: ${ifNull}.`].filter(Boolean).join(" ");
}
