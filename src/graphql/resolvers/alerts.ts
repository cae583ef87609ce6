import { Arg, Args, Authorized, Ctx, FieldResolver, ID, Mutation, Query, Resolver, Root } from "type-graphql";
import { alertList } from "../../database/queries/lists/by-age";
import { createWebhook, deleteWebhook, updateWebhook } from "../../engine/commands/definitions/webhooks";
import { Alert, App, Node, Webhook } from "../../entities";
import { about, nullable } from "../../entities/fields";
import { parseId, parseNodeId } from "../../rules/input/ids";
import { Role } from "../../rules/states/enums";
import type { Context } from "../context/context";
import { WebhookInput } from "../inputs/definitions";
import { AlertFilter } from "../inputs/filters";
import { appsInScope } from "../lists/scope";
import { connectionOf, PageArgs } from "../paging/connection";
import { keysetPage } from "../paging/keyset";
import { AppArg, IdArg, InputArg, NameArg } from "./args";
import { findNode } from "./node";
import { NewWebhook } from "./results";

const AlertConnection = connectionOf(Alert);

@Resolver(() => Alert)
export class AlertResolver {
  @Authorized(Role.VIEWER)
  @Query(() => AlertConnection, about("Newest first."))
  async alerts(
    @Arg("filter", () => AlertFilter, nullable()) filter: AlertFilter | null,
    @Args(() => PageArgs) page: PageArgs,
    @Ctx() context: Context,
  ) {
    return keysetPage(context, page, alertList(await appsInScope(context, filter?.app), filter ?? {}));
  }

  @FieldResolver(() => App)
  app(@Root() alert: Alert, @Ctx() { loaders }: Context) {
    return loaders.get(App, alert.appId);
  }

  @FieldResolver(
    () => Node,
    nullable("The job or worker; or the task or run of the latest occurrence. Null once that is gone."),
  )
  subject(@Root() alert: Alert, @Ctx() context: Context) {
    return findNode(context, parseNodeId(alert.subjectId));
  }
}

@Resolver()
export class WebhookResolver {
  @Authorized(Role.OPERATOR)
  @Mutation(() => NewWebhook, about("Makes a webhook, and shows its signing secret once."))
  createWebhook(
    @AppArg() app: string,
    @NameArg() name: string,
    @InputArg("input", () => WebhookInput) input: WebhookInput,
    @Ctx() { store, engine, caller }: Context,
  ) {
    return createWebhook(store, caller, engine.settings.webhookHosts, app, name, input);
  }

  @Authorized(Role.OPERATOR)
  @Mutation(() => Webhook, about("Requests that wait go to the new URL."))
  updateWebhook(
    @IdArg() id: string,
    @InputArg("input", () => WebhookInput) input: WebhookInput,
    @Ctx() { store, engine, caller }: Context,
  ) {
    return updateWebhook(store, caller, engine.settings.webhookHosts, parseId("webhook", id), input);
  }

  @Authorized(Role.OPERATOR)
  @Mutation(() => ID, about("Deletes a webhook, and the requests that wait for it."))
  async deleteWebhook(@IdArg() id: string, @Ctx() { store, caller }: Context) {
    return (await deleteWebhook(store, caller, parseId("webhook", id))).nodeId;
  }
}
