import { Field, ObjectType } from "type-graphql";
import { Column, Entity } from "typeorm";
import { APP_SETTINGS } from "../rules/settings/app";
import { orNull, TEXT, TIME } from "./columns";
import { DateTime, nullable } from "./fields";
import { Definition, Node } from "./node";
import { SettingFields, withDefaults } from "./settings";

@Entity("apps")
@ObjectType({
  implements: Node,
  simpleResolvers: true,
  description: "A namespace for jobs, schedules, topics and workers, and the unit of access.",
})
@SettingFields(APP_SETTINGS)
export class App extends withDefaults(Definition, APP_SETTINGS) {
  get nodeKind() {
    return "app" as const;
  }

  @Field(() => String, nullable("Of the worker that connected last."))
  @Column(orNull(TEXT))
  version: string | null = null;

  @Field(() => DateTime, nullable("Of the worker that connected last."))
  @Column(orNull(TIME))
  builtAt: number | null = null;
}
