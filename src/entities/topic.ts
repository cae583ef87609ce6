import { Field } from "type-graphql";
import { Column, Entity } from "typeorm";
import { INTEGER, Node, NodeType, orNull, TEXT } from "./base";

@Entity("topics")
@NodeType("topic", "A named stream of messages. Every MESSAGE job on it gets each one.")
export class Topic extends Node {
  @Column(INTEGER)
  appId = 0;

  @Field(() => String)
  @Column(TEXT)
  name = "";

  /** The consumer that is still being given the messages that had waited for one. */
  @Column(orNull(INTEGER))
  heirId: number | null = null;

  /** The id of the last of those messages that it has been given. */
  @Column(orNull(INTEGER))
  adoptedThrough: number | null = null;
}
