import { Column, Entity } from "typeorm";
import { INTEGER, Row, TEXT, TIME } from "./base";

/** A request that its receiver has not yet accepted. */
@Entity("webhook_calls")
export class WebhookCall extends Row {
  @Column(INTEGER)
  webhookId = 0;

  /** The webhook-id header, the same on every try. */
  @Column(TEXT)
  callKey = "";

  @Column(TEXT)
  body = "";

  @Column(INTEGER)
  tries = 0;

  @Column(TIME)
  dueAt = 0;

  @Column(TIME)
  createdAt = 0;
}
