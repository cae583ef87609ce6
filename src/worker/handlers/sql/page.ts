import type { Row } from "./session";

const PAGE_BYTES = 4 * 1024 * 1024;
const NUMBER_BYTES = 8;

/** Rows that are held at one time: as many as were asked for, or fewer when they are large. */
export class Page {
  readonly rows: Row[] = [];
  private bytes = 0;

  constructor(private readonly size: number) {}

  get full(): boolean {
    return this.rows.length >= this.size || this.bytes >= PAGE_BYTES;
  }

  add(row: Row): void {
    this.rows.push(row);
    for (const value of Object.values(row))
      this.bytes += typeof value === "string" || value instanceof Uint8Array ? value.length : NUMBER_BYTES;
  }
}
