import { Column, Entity } from "typeorm";
import { INTEGER, Row, TIME } from "./base";

/** One message on its way to one consumer. */
@Entity("deliveries")
export class Delivery extends Row {
  @Column(INTEGER)
  messageId = 0;

  @Column(INTEGER)
  topicId = 0;

  /** Zero while the topic has had no consumer. */
  @Column(INTEGER)
  jobId = 0;

  /** Zero while it waits. */
  @Column(INTEGER)
  taskId = 0;

  @Column(TIME)
  availableAt = 0;

  @Column(INTEGER)
  bytes = 0;
}
