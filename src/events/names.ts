import { LRUCache } from "lru-cache";
import type { EntityClass, Reader } from "../database";
import type { Definition } from "../entities";
import { byId, distinct } from "../rules";

/** The names of the apps, jobs and schedules in events. A name never changes, so it is read once for all subscribers. */
export class Names {
  private readonly known = new LRUCache<string, Promise<string | undefined>>({ max: 50_000 });

  constructor(private readonly reader: Reader) {}

  async of(entity: EntityClass<Definition>, ids: number[]): Promise<Map<number, string | undefined>> {
    const keyOf = (id: number) => `${entity.name} ${id}`;
    const wanted = distinct(ids);
    const unknown = wanted.filter((id) => !this.known.has(keyOf(id)));
    if (unknown.length > 0) {
      const reading = this.reader.byIds(entity, unknown, ["id", "name"]).then(byId);
      for (const id of unknown)
        this.known.set(
          keyOf(id),
          reading.then((rows) => rows.get(id)?.name),
        );
      reading.catch(() => unknown.forEach((id) => this.known.delete(keyOf(id))));
    }
    const found = await Promise.all(wanted.map(async (id) => this.known.get(keyOf(id))));
    return new Map(wanted.map((id, at) => [id, found[at]]));
  }
}
