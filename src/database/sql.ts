export type Parameter = string | number | null;

/** The few pieces of a query that the two engines spell differently. */
export interface Spelling {
  list(values: readonly (string | number)[]): Sql;
  lock(kind: Lock): string;
  useIndex(name: string): string;
  /** Opens a limit, whose number follows as a parameter. */
  readonly limit: string;
}

export type Lock = "exclusive" | "shared" | "skipLocked";
type Part = Parameter | boolean | readonly (string | number)[] | Sql | ((spelling: Spelling) => string);

/** A statement, or a piece of one, whose values stay apart from its text. */
export class Sql {
  constructor(
    private readonly texts: readonly string[],
    private readonly parts: readonly Part[],
  ) {}

  /** Returns the text, and appends the values to `parameters`. */
  render(spelling: Spelling, parameters: Parameter[]): string {
    let text = this.texts[0] ?? "";
    for (const [at, part] of this.parts.entries()) {
      if (part instanceof Sql) text += part.render(spelling, parameters);
      else if (typeof part === "function") text += part(spelling);
      else if (typeof part === "object" && part !== null) text += spelling.list(part).render(spelling, parameters);
      else {
        parameters.push(typeof part === "boolean" ? Number(part) : part);
        text += "?";
      }
      text += this.texts[at + 1] ?? "";
    }
    return text;
  }
}

export const sql = (texts: TemplateStringsArray, ...parts: Part[]): Sql => new Sql(texts, parts);

/** Text that goes into the statement as it is. Never for anything that a caller typed. */
export const raw = (text: string): Sql => new Sql([text], []);

export function join(parts: readonly Part[], separator = ", "): Sql {
  return new Sql(
    parts.map((_, at) => (at === 0 ? "" : separator)),
    parts,
  );
}

export const lock = (kind: Lock = "exclusive"): Sql => sql`${(spelling) => spelling.lock(kind)}`;
export const useIndex = (name: string): Sql => sql`${(spelling) => spelling.useIndex(name)}`;

export const limitTo = (rows: number): Sql => sql`${(spelling) => spelling.limit}${rows}`;

export type Condition = Sql | false | null | undefined;

export function all(conditions: readonly Condition[]): Sql {
  const present = conditions.filter((condition) => condition instanceof Sql);
  return present.length === 0 ? raw("1 = 1") : join(present, " AND ");
}

/** The rows of every query, each with its own order and limit. */
export function union(queries: readonly Sql[]): Sql {
  // SQLite takes 500 terms in one compound select, so longer lists nest.
  if (queries.length > 400) return union([union(queries.slice(0, 400)), union(queries.slice(400))]);
  if (queries.length === 1) return join(queries);
  return join(
    queries.map((query) => sql`SELECT * FROM (${query}) part`),
    " UNION ALL ",
  );
}
