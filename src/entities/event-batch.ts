import { Column, Entity } from "typeorm";
import { INTEGER, orNull, Row, TEXT, TIME } from "./base";

/** The events of one transaction. */
@Entity("event_batches")
export class EventBatch extends Row {
  /** The number of its last event. Null between its commit and its numbering. */
  @Column(orNull(INTEGER))
  lastEvent: number | null = null;

  @Column(INTEGER)
  size = 0;

  @Column(TIME)
  at = 0;

  @Column(INTEGER)
  gatewayId = 0;

  @Column(TEXT)
  body = "";
}
