import { Field, ObjectType } from "type-graphql";
import { Column, Entity } from "typeorm";
import { BOOLEAN, TEXT, TIME } from "./columns";
import { DateTime } from "./fields";
import { Row } from "./node";

@Entity("gateways")
@ObjectType({ simpleResolvers: true, description: "A server process that uses, or lately used, this database." })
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
