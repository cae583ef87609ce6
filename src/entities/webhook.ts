import { Field, ObjectType } from "type-graphql";
import { Column, Entity } from "typeorm";
import { AlertKind, RunState } from "../rules/states/enums";
import { BOOLEAN, INTEGER, JSON_TEXT, orNull, TEXT } from "./columns";
import { about, nullable } from "./fields";
import { Node } from "./node";

@Entity("webhooks")
@ObjectType({
  implements: Node,
  simpleResolvers: true,
  description: "A URL that is told of an app's alerts and runs, in signed requests.",
})
export class Webhook extends Node {
  get nodeKind() {
    return "webhook" as const;
  }

  @Column(INTEGER)
  appId = 0;

  @Field(() => String)
  @Column(TEXT)
  name = "";

  @Field(() => String)
  @Column(TEXT)
  url = "";

  @Field(() => Boolean)
  @Column(BOOLEAN)
  enabled = true;

  @Field(() => [AlertKind], about("The kinds of alert that it is told of."))
  @Column(JSON_TEXT)
  alerts: AlertKind[] = Object.values(AlertKind);

  @Field(() => [RunState], about("It is told when a run enters one of these."))
  @Column(JSON_TEXT)
  runStates: RunState[] = [];

  @Field(() => [String], nullable("The schedules whose runs and run alerts it is told of. Null: all."))
  @Column(orNull(JSON_TEXT))
  schedules: string[] | null = null;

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
