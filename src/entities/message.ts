import { Field, ObjectType } from "type-graphql";
import { Column, Entity } from "typeorm";
import type { Json } from "../rules/values/json";
import { INTEGER, JSON_TEXT, orNull, TEXT, TIME } from "./columns";
import { about, DateTime, JsonValue, nullable } from "./fields";
import { CreatedNode, Node } from "./node";

@Entity("messages")
@ObjectType({ implements: Node, simpleResolvers: true, description: "A payload published to a topic." })
export class Message extends CreatedNode {
  get nodeKind() {
    return "message" as const;
  }

  @Column(INTEGER)
  appId = 0;

  @Column(INTEGER)
  topicId = 0;

  @Column(orNull(INTEGER))
  producerId: number | null = null;

  @Field(() => JsonValue)
  @Column(JSON_TEXT)
  payload: Json = null;

  @Field(() => String, nullable("Its idempotency key."))
  @Column(orNull(TEXT, "message_key"))
  key: string | null = null;

  @Field(() => DateTime, about("No task takes it before this."))
  @Column(TIME)
  availableAt = 0;

  @Field(() => String, nullable("The W3C trace id of the call that caused it."))
  @Column(orNull(TEXT))
  traceId: string | null = null;
}
