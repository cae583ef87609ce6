import { Field } from "type-graphql";
import { Column, Entity } from "typeorm";
import { WEBHOOK_SETTINGS } from "../rules";
import { INTEGER, Node, NodeType, nullable, orNull, SettingFields, TEXT, withDefaults } from "./base";

@Entity("webhooks")
@NodeType("webhook", "A URL that is told of an app's alerts and runs, in signed requests.")
@SettingFields(WEBHOOK_SETTINGS)
export class Webhook extends withDefaults(Node, WEBHOOK_SETTINGS) {
  @Column(INTEGER)
  appId = 0;

  @Field(() => String)
  @Column(TEXT)
  name = "";

  @Field(() => String, nullable("Why the last request failed. Null after a success."))
  @Column(orNull(TEXT))
  lastError: string | null = null;

  /** Stored as it is, because signing needs it. */
  @Column(TEXT)
  secret = "";

  follows(schedule: string): boolean {
    return this.schedules?.includes(schedule) ?? true;
  }
}
