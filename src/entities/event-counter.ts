import { Column, Entity } from "typeorm";
import { INTEGER, Row } from "./base";

/** One row: the number of the newest event. Whoever numbers events holds its lock. */
@Entity("event_counter")
export class EventCounter extends Row {
  @Column(INTEGER)
  lastEvent = 0;
}
