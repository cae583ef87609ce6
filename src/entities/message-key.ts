import { Column, Entity } from "typeorm";
import { INTEGER, Row, TEXT, TIME } from "./base";

/** A key that a topic has seen lately. It lasts its 24 hours even if its message is purged. */
@Entity("message_keys")
export class MessageKey extends Row {
  @Column(INTEGER)
  topicId = 0;

  @Column({ ...TEXT, name: "message_key" })
  key = "";

  @Column(TIME)
  expiresAt = 0;
}
