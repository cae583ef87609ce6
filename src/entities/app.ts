import { Field } from "type-graphql";
import { Column, Entity } from "typeorm";
import { APP_SETTINGS } from "../rules";
import { DateTime, Definition, NodeType, nullable, orNull, SettingFields, TEXT, TIME, withDefaults } from "./base";

@Entity("apps")
@NodeType("app", "A namespace for jobs, schedules, topics and workers, and the unit of access.")
@SettingFields(APP_SETTINGS)
export class App extends withDefaults(Definition, APP_SETTINGS) {
  @Field(() => String, nullable("Of the worker that connected last."))
  @Column(orNull(TEXT))
  version: string | null = null;

  @Field(() => DateTime, nullable("Of the worker that connected last."))
  @Column(orNull(TIME))
  builtAt: number | null = null;
}
