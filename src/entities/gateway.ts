import { Field } from "type-graphql";
import { Column, Entity } from "typeorm";
import { BOOLEAN, DateTime, OutputType, Row, TEXT, TIME } from "./base";

@Entity("gateways")
@OutputType("A server process that uses, or lately used, this database.")
export class Gateway extends Row {
  @Field(() => String)
  @Column(TEXT)
  name = "";

  @Field(() => String)
  @Column(TEXT)
  version = "";

  @Field(() => DateTime)
  @Column(TIME)
  startedAt = 0;

  @Field(() => DateTime)
  @Column(TIME)
  heartbeatAt = 0;

  @Column(BOOLEAN)
  stopped = false;
}
