import { Field, ObjectType } from "type-graphql";
import { Column, Entity } from "typeorm";
import { Role } from "../rules/states/enums";
import { JSON_TEXT, orNull, TEXT, TIME } from "./columns";
import { DateTime, nullable } from "./fields";
import { CreatedNode, Node } from "./node";

@Entity("api_keys")
@ObjectType({
  implements: Node,
  simpleResolvers: true,
  description: "A credential. Only a hash of its secret is stored.",
})
export class ApiKey extends CreatedNode {
  get nodeKind() {
    return "key" as const;
  }

  @Field(() => String)
  @Column(TEXT)
  name = "";

  @Field(() => Role)
  @Column(TEXT)
  role: Role = "VIEWER";

  @Field(() => [String], nullable("The names of the apps that it covers. Null: all."))
  @Column(orNull(JSON_TEXT))
  apps: string[] | null = null;

  @Field(() => DateTime, nullable())
  @Column(orNull(TIME))
  expiresAt: number | null = null;

  @Field(() => DateTime, nullable())
  @Column(orNull(TIME))
  revokedAt: number | null = null;

  @Column(TEXT)
  secretHash = "";
}
