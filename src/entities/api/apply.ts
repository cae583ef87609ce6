import { Field, InputType } from "type-graphql";
import { Change, DefinitionKind, type Json } from "../../rules";
import { about, JsonValue, nullable, Optional, OutputType } from "../base";
import { ScheduleInput, WebhookInput } from "./definition-inputs";
import { JobDeclaration } from "./work-inputs";

@InputType(about("A schedule by name, with its settings."))
class ScheduleDeclaration {
  @Field(() => String)
  name!: string;

  @Field(() => ScheduleInput)
  input!: ScheduleInput;
}

@InputType(about("A webhook by name, with its settings."))
class WebhookDeclaration {
  @Field(() => String)
  name!: string;

  @Field(() => WebhookInput)
  input!: WebhookInput;
}

@InputType(about("A setting left out takes its default. Only enabled, and a job's startsAt, keep their values."))
export class DefinitionsInput {
  @Optional([JobDeclaration])
  jobs?: JobDeclaration[] | null;

  @Optional([ScheduleDeclaration], "In any order.")
  schedules?: ScheduleDeclaration[] | null;

  @Optional([WebhookDeclaration])
  webhooks?: WebhookDeclaration[] | null;
}

@OutputType("A setting that changes.")
export class FieldChange {
  @Field(() => String, about("As its input type names it."))
  field!: string;

  @Field(() => JsonValue, nullable("For a new definition, the default."))
  before!: Json;

  @Field(() => JsonValue, nullable())
  after!: Json;
}

@OutputType("An app, job, schedule or webhook, by name.")
class DefinitionName {
  @Field(() => DefinitionKind)
  kind!: DefinitionKind;

  @Field(() => String)
  name!: string;
}

@OutputType("What became of one definition.")
export class DefinitionChange extends DefinitionName {
  @Field(() => Change)
  change!: Change;

  @Field(() => [FieldChange])
  fields!: FieldChange[];

  @Optional(String, "A new webhook's signing secret. This is the only time that it is shown.")
  secret?: string;
}

@OutputType("What applyDefinitions did, or in a dry run would do.")
export class ApplyResult {
  @Field(() => [DefinitionChange], about("Empty when all was as declared."))
  changes!: DefinitionChange[];

  @Field(() => [DefinitionName], about("What the app keeps besides, and prune would delete."))
  undeclared!: DefinitionName[];
}
