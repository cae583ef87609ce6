import { Arg, Authorized, Ctx, Field, InputType, Mutation, ObjectType, registerEnumType, Resolver } from "type-graphql";
import type { DefinitionKind } from "../../engine/apply/changes";
import { applyDefinitions, type Applied, type Definitions } from "../../engine/commands/definitions/apply";
import { about, JsonValue, nullable } from "../../entities/fields";
import { Change, Role } from "../../rules/states/enums";
import type { Json } from "../../rules/values/json";
import type { Context } from "../context/context";
import { ScheduleInput, WebhookInput } from "../inputs/definitions";
import { JobDeclaration } from "../inputs/work";
import { InputArg } from "./args";

const KINDS: { [Kind in DefinitionKind]: Kind } = { APP: "APP", JOB: "JOB", SCHEDULE: "SCHEDULE", WEBHOOK: "WEBHOOK" };
registerEnumType(KINDS, { name: "DefinitionKind", description: "What applyDefinitions creates, edits or deletes." });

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
class DefinitionsInput implements Definitions {
  @Field(() => [JobDeclaration], nullable())
  jobs?: JobDeclaration[] | null;

  @Field(() => [ScheduleDeclaration], nullable("In any order."))
  schedules?: ScheduleDeclaration[] | null;

  @Field(() => [WebhookDeclaration], nullable())
  webhooks?: WebhookDeclaration[] | null;
}

@ObjectType({ simpleResolvers: true, description: "A setting that changes." })
class FieldChange {
  @Field(() => String, about("As its input type names it."))
  field!: string;

  @Field(() => JsonValue, nullable("For a new definition, the default."))
  before!: Json;

  @Field(() => JsonValue, nullable())
  after!: Json;
}

@ObjectType({ simpleResolvers: true, description: "An app, job, schedule or webhook, by name." })
class DefinitionName {
  @Field(() => KINDS)
  kind!: DefinitionKind;

  @Field(() => String)
  name!: string;
}

@ObjectType({ simpleResolvers: true, description: "What became of one definition." })
class DefinitionChange extends DefinitionName {
  @Field(() => Change)
  change!: Change;

  @Field(() => [FieldChange])
  fields!: FieldChange[];

  @Field(() => String, nullable("A new webhook's signing secret. This is the only time that it is shown."))
  secret?: string;
}

@ObjectType({ simpleResolvers: true, description: "What applyDefinitions did, or in a dry run would do." })
class ApplyResult implements Applied {
  @Field(() => [DefinitionChange], about("Empty when all was as declared."))
  changes!: DefinitionChange[];

  @Field(() => [DefinitionName], about("What the app keeps besides, and prune would delete."))
  undeclared!: DefinitionName[];
}

@Resolver()
export class ApplyResolver {
  @Authorized(Role.OPERATOR)
  @Mutation(() => ApplyResult, about("Makes an app's jobs, schedules and webhooks as declared: all of them, or none."))
  applyDefinitions(
    @Arg("app", () => String, about("The app's name. It is created if missing.")) app: string,
    @InputArg("input", () => DefinitionsInput) input: DefinitionsInput,
    @Arg("prune", () => Boolean, nullable("Delete those that are not declared.")) prune: boolean | null,
    @Arg("dryRun", () => Boolean, nullable("Check everything, and save nothing.")) dryRun: boolean | null,
    @Ctx() { store, engine, caller }: Context,
  ) {
    const options = { prune: prune ?? false, dryRun: dryRun ?? false };
    return applyDefinitions(store, caller, engine.settings.webhookHosts, app, input, options);
  }
}
