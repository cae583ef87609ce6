import { Field } from "type-graphql";
import { Column, Entity } from "typeorm";
import type { Json } from "../rules";
import {
  about,
  BOOLEAN,
  DateTime,
  INTEGER,
  JSON_TEXT,
  JsonValue,
  NodeType,
  nullable,
  orNull,
  TEXT,
  TIME,
  TracedNode,
} from "./base";

@Entity("audit_entries")
@NodeType("audit", "A change to a definition, an operator's action, or a worker coming or going.")
export class AuditEntry extends TracedNode {
  @Column(orNull(INTEGER))
  appId: number | null = null;

  @Field(() => String, about("The mutation's name, or workerLost or jobTripped."))
  @Column(TEXT)
  action = "";

  @Field(() => String, nullable("The id of what was acted on."))
  @Column(orNull(TEXT))
  subject: string | null = null;

  @Field(() => Boolean, about("False for a refused connect, a lost worker and a tripped job."))
  @Column(BOOLEAN)
  success = true;

  @Field(() => JsonValue, nullable("What was asked. Payloads, params and URLs are left out."))
  @Column(orNull(JSON_TEXT))
  detail: Json = null;

  @Field(() => String, nullable("The worker's version."))
  @Column(orNull(TEXT))
  version: string | null = null;

  @Field(() => DateTime, nullable("The worker's build time."))
  @Column(orNull(TIME))
  builtAt: number | null = null;

  @Field(() => String, nullable())
  @Column(orNull(TEXT))
  gateway: string | null = null;
}
