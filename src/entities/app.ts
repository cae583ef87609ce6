import { Field, ObjectType } from "type-graphql";
import { Column, Entity } from "typeorm";
import { BOOLEAN, orNull, TEXT, TIME } from "./columns";
import { about, DateTime, nullable } from "./fields";
import { Definition, Node } from "./node";

@Entity("apps")
@ObjectType({
  implements: Node,
  simpleResolvers: true,
  description: "A namespace for jobs, schedules, topics and workers, and the unit of access.",
})
export class App extends Definition {
  get nodeKind() {
    return "app" as const;
  }

  @Field(() => String, nullable("A free label."))
  @Column(orNull(TEXT))
  category: string | null = null;

  @Field(() => String, nullable("Whom to ask about it, as free text."))
  @Column(orNull(TEXT))
  owner: string | null = null;

  @Field(() => Boolean, about("A disabled app fires and hands out nothing, but still accepts work."))
  @Column(BOOLEAN)
  enabled = true;

  @Field(() => String, nullable("Of the worker that connected last."))
  @Column(orNull(TEXT))
  version: string | null = null;

  @Field(() => DateTime, nullable("Of the worker that connected last."))
  @Column(orNull(TIME))
  builtAt: number | null = null;
}
