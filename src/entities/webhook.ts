import { Field, ObjectType } from "type-graphql";
import { Column, Entity } from "typeorm";
import { WEBHOOK_SETTINGS } from "../rules/settings/webhook";
import { INTEGER, orNull, TEXT } from "./columns";
import { nullable } from "./fields";
import { Node } from "./node";
import { SettingFields, withDefaults } from "./settings";

@Entity("webhooks")
@ObjectType({
  implements: Node,
  simpleResolvers: true,
  description: "A URL that is told of an app's alerts and runs, in signed requests.",
})
@SettingFields(WEBHOOK_SETTINGS)
export class Webhook extends withDefaults(Node, WEBHOOK_SETTINGS) {
  get nodeKind() {
    return "webhook" as const;
  }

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
