import { Field } from "type-graphql";
import { Column, Entity } from "typeorm";
import { Role } from "../rules";
import { CreatedNode, DateTime, JSON_TEXT, NodeType, nullable, orNull, TEXT, TIME } from "./base";

@Entity("api_keys")
@NodeType("key", "A credential. Only a hash of its secret is stored.")
export class ApiKey extends CreatedNode {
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
