import { Field, InputType } from "type-graphql";
import type { KeyInput } from "../../engine/commands/definitions/keys";
import { about, DateTime, nullable } from "../../entities/fields";
import { inputTypeOf } from "../../entities/settings";
import { APP_SETTINGS } from "../../rules/settings/app";
import { JOB_SETTINGS } from "../../rules/settings/job";
import { SCHEDULE_SETTINGS } from "../../rules/settings/schedule";
import { WEBHOOK_SETTINGS } from "../../rules/settings/webhook";
import { Role } from "../../rules/states/enums";

const RULES =
  "A field left out keeps its value, or takes its default. Null clears it, or restores the default where it cannot be empty.";

export const AppInput = inputTypeOf("AppInput", APP_SETTINGS, RULES);
export type AppInput = InstanceType<typeof AppInput>;

export const JobInput = inputTypeOf("JobInput", JOB_SETTINGS, RULES);
export type JobInput = InstanceType<typeof JobInput>;

export const ScheduleInput = inputTypeOf("ScheduleInput", SCHEDULE_SETTINGS, RULES);
export type ScheduleInput = InstanceType<typeof ScheduleInput>;

export const WebhookInput = inputTypeOf("WebhookInput", WEBHOOK_SETTINGS, RULES);
export type WebhookInput = InstanceType<typeof WebhookInput>;

@InputType()
export class ApiKeyInput implements KeyInput {
  @Field(() => String, about("Who or what uses it. Stamps and the audit log show this."))
  name!: string;

  @Field(() => Role)
  role!: Role;

  @Field(() => [String], nullable("The names of its apps, which need not exist yet. Null: all, as ADMIN requires."))
  apps?: string[] | null;

  @Field(() => DateTime, nullable())
  expiresAt?: number | null;
}
