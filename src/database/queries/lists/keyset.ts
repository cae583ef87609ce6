import { byId, groupBy, required } from "../../../rules";
import type { Reader } from "../../reader";
import { limitTo, raw, sql, type Condition, type Sql } from "../../sql";
import type { EntityClass } from "../../table";
import { rowsOf, type Scan } from "./scan";
import { hasSieve, stretchesOf } from "./stretches";

/** Says how to find a list's rows, and reads none. A page is merged from the first rows of each scan. */
export interface List<T = unknown> {
  entity: EntityClass<T>;
  order: "newest" | "oldest" | { by: string };
  scans: Scan[];
  /** The items that have no row in the entity's table. One may be getting its row, so these are read first. */
  others?: { read(reader: Reader, page: PageBounds): Promise<Place[]>; count(reader: Reader): Promise<number> };
}

/** A row's place in a list: its name, where the list is by name, and then its id. */
export interface Place {
  id: number;
  name: string;
}

export interface PageBounds {
  after: Place | null;
  before: Place | null;
  backwards: boolean;
  limit: number;
}

interface PageRequest extends PageBounds {
  list: List;
}

const NO_SLOT = raw("0 AS slot");

const isDescending = ({ list, backwards }: PageRequest) => (list.order === "newest") !== backwards;

/** Reads the queries of many requests in one statement. Each selects `slot`, which tells whose a row is. */
async function readTogether<Request, Row>(
  reader: Reader,
  requests: readonly Request[],
  queriesOf: (request: Request, slot: Sql) => Sql[],
): Promise<[Request, Row[]][]> {
  const queries = requests.flatMap((request, slot) => queriesOf(request, raw(`${slot} AS slot`)));
  const bySlot = groupBy(await reader.rowsOfEach<Row & { slot: number }>(queries), (row) => row.slot);
  return requests.map((request, slot) => [request, bySlot.get(slot) ?? []]);
}

const nameIn = (reader: Reader, { entity, order }: List) =>
  raw(typeof order === "object" ? reader.table(entity).column(order.by).name : "''");

function boundsOf(reader: Reader, { list, after, before }: PageRequest): Condition[] {
  const name = nameIn(reader, list);
  const beyond = (place: Place | null, ascending: boolean) => {
    if (!place) return null;
    const past = raw(ascending ? ">" : "<");
    const byId = sql`id ${past} ${place.id}`;
    if (typeof list.order !== "object") return byId;
    return sql`(${name} ${past} ${place.name} OR (${name} = ${place.name} AND ${byId}))`;
  };
  return [beyond(after, list.order !== "newest"), beyond(before, list.order === "newest")];
}

function pageQueries(reader: Reader, request: PageRequest, slot: Sql, bounds = boundsOf(reader, request)): Sql[] {
  const { list, limit } = request;
  const direction = isDescending(request) ? " DESC" : "";
  const sorting = raw(`${typeof list.order === "object" ? `name${direction}, ` : ""}id${direction}`);
  return list.scans.map(
    (scan) => sql`SELECT ${slot}, id, ${nameIn(reader, list)} AS name
      ${rowsOf(reader.table(list.entity).name, scan, ...bounds)} ORDER BY ${sorting} ${limitTo(limit)}`,
  );
}

async function readInStretches(reader: Reader, request: PageRequest): Promise<Place[]> {
  const { entity, scans } = request.list;
  const way = { bounds: boundsOf(reader, request), descending: isDescending(request) };
  const found: Place[] = [];
  for await (const stretch of stretchesOf(reader, reader.table(entity).name, scans, way)) {
    found.push(...(await reader.rowsOfEach<Place>(pageQueries(reader, request, NO_SLOT, stretch))));
    if (found.length >= request.limit) break;
  }
  return found;
}

function compare(a: Place, b: Place): number {
  return (a.name === b.name ? 0 : Buffer.compare(Buffer.from(a.name), Buffer.from(b.name))) || a.id - b.id;
}

/** The places of each page's rows, in the order of reading. Lists by name have a statement of their own. */
export async function readPages(reader: Reader, requests: readonly PageRequest[]): Promise<Map<PageRequest, Place[]>> {
  const pages = new Map<PageRequest, Place[]>();
  for (const request of requests) pages.set(request, (await request.list.others?.read(reader, request)) ?? []);
  const add = (request: PageRequest, rows: Place[]) => {
    const places = [...byId([...required(pages, request), ...rows]).values()];
    const sign = isDescending(request) ? -1 : 1;
    pages.set(request, places.sort((a, b) => sign * compare(a, b)).slice(0, request.limit));
  };
  const indexed = requests.filter(({ list }) => !hasSieve(list.scans));
  for (const alike of groupBy(indexed, ({ list }) => typeof list.order).values()) {
    const found = await readTogether<PageRequest, Place>(reader, alike, (...query) => pageQueries(reader, ...query));
    for (const [request, rows] of found) add(request, rows);
  }
  for (const request of requests)
    if (hasSieve(request.list.scans)) add(request, await readInStretches(reader, request));
  return pages;
}

const countQueries = (reader: Reader, { entity, scans }: List, slot: Sql, bounds: Condition[] = []) =>
  scans.map((scan) => sql`SELECT ${slot}, COUNT(*) AS n ${rowsOf(reader.table(entity).name, scan, ...bounds)}`);

export async function countLists(reader: Reader, lists: readonly List[]): Promise<Map<List, number>> {
  const totals = new Map<List, number>();
  const add = (list: List, counts: { n: number }[]) =>
    totals.set(
      list,
      counts.reduce((sum, { n }) => sum + n, totals.get(list) ?? 0),
    );
  const indexed = lists.filter(({ scans }) => !hasSieve(scans));
  const found = await readTogether<List, { n: number }>(reader, indexed, (...query) => countQueries(reader, ...query));
  for (const [list, counts] of found) add(list, counts);
  for (const list of lists) {
    if (hasSieve(list.scans))
      for await (const stretch of stretchesOf(reader, reader.table(list.entity).name, list.scans))
        add(list, await reader.rowsOfEach(countQueries(reader, list, NO_SLOT, stretch)));
    if (list.others) add(list, [{ n: await list.others.count(reader) }]);
  }
  return totals;
}
