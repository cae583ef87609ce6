import { fitsDouble } from "../../client/json";
import { allRows, type Session, type Value } from "./session";

/** Prepares a value for the column that it goes into. */
export type Adapter = (value: Value) => Value;

/** SQLite turns a decimal into a double in any column of a numeric type, and says nothing. */
function sqliteAdapter(type: string, rounded: () => void): Adapter | undefined {
  const holdsIntegers = /INT/i.test(type) || !/REAL|FLOA|DOUB/i.test(type);
  if (!/INT/i.test(type) && /CHAR|CLOB|TEXT|BLOB|^(ANY)?$/i.test(type)) return undefined;
  let told = false;
  return (value) => {
    const text = typeof value === "string" || typeof value === "bigint" ? String(value) : "";
    if (told || text.length < 16 || !/^-?\d+(\.\d+)?$/.test(text) || fitsDouble(text)) return value;
    told = !(holdsIntegers && !text.includes(".") && BigInt.asIntN(64, BigInt(text)) === BigInt(text));
    if (told) rounded();
    return value;
  };
}

/** The adapters of a table's columns, by name in lower case. Most columns need none. */
export async function readAdapters(
  session: Session,
  quotedTable: string[],
  warn: (line: string) => void,
): Promise<Map<string, Adapter | undefined>> {
  if (session.engine === "mysql") {
    const columns = await allRows(session, `SHOW COLUMNS FROM ${quotedTable.join(".")}`);
    const { mysqlAdapter } = await import("./mysql-columns.js");
    return new Map(
      columns.map(({ Field, Type }) => {
        const rounded = () =>
          warn(`MySQL rounds values in the column ${String(Field)}, whose type is ${String(Type)}.`);
        return [String(Field).toLowerCase(), mysqlAdapter(String(Type), rounded)];
      }),
    );
  }
  const columns = await allRows(
    session,
    `PRAGMA ${quotedTable.with(-1, `table_info(${quotedTable.at(-1)})`).join(".")}`,
  );
  return new Map(
    columns.map(({ name, type }) => {
      const rounded = () =>
        warn(`SQLite rounds long numbers in the column ${String(name)}. A TEXT column keeps every digit.`);
      return [String(name).toLowerCase(), sqliteAdapter(String(type), rounded)];
    }),
  );
}
