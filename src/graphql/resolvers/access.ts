import { Arg, Args, Authorized, Ctx, FieldResolver, Mutation, Query, Resolver, Root } from "type-graphql";
import { auditList } from "../../database/queries/lists/by-age";
import { keyList } from "../../database/queries/lists/by-name";
import { createApiKey, revokeApiKey } from "../../engine/commands/definitions/keys";
import { isOnline } from "../../engine/commands/upkeep/gateways";
import { ApiKey, App, AuditEntry, Gateway } from "../../entities";
import { about, nullable } from "../../entities/fields";
import { parseId } from "../../rules/input/ids";
import { Role } from "../../rules/states/enums";
import type { Context } from "../context/context";
import { ApiKeyInput } from "../inputs/definitions";
import { AuditFilter } from "../inputs/filters";
import { appsInScope } from "../lists/scope";
import { connectionOf, PageArgs } from "../paging/connection";
import { keysetPage } from "../paging/keyset";
import { IdArg, InputArg } from "./args";
import { KEY_ACTIONS } from "./node";
import { NewApiKey } from "./results";

const [ApiKeyConnection, AuditEntryConnection] = [connectionOf(ApiKey), connectionOf(AuditEntry)];

@Resolver()
export class KeyResolver {
  @Authorized(Role.VIEWER)
  @Query(() => ApiKey, about("The key that this request came with."))
  viewer(@Ctx() { loaders, caller }: Context) {
    return loaders.get(ApiKey, caller.key.id);
  }

  @Authorized(Role.ADMIN)
  @Query(() => ApiKeyConnection, about("By name, revoked ones included."))
  apiKeys(@Args(() => PageArgs) page: PageArgs, @Ctx() context: Context) {
    return keysetPage(context, page, keyList());
  }

  @Authorized(Role.ADMIN)
  @Mutation(() => NewApiKey, about("Makes a key, and shows its secret once."))
  createApiKey(@InputArg("input", () => ApiKeyInput) input: ApiKeyInput, @Ctx() { store, caller }: Context) {
    return createApiKey(store, caller, input);
  }

  @Authorized(Role.ADMIN)
  @Mutation(() => ApiKey, about("Stops a key on every gateway within 5 seconds, open sockets included."))
  revokeApiKey(@IdArg() id: string, @Ctx() { store, caller }: Context) {
    return revokeApiKey(store, caller, parseId("key", id));
  }
}

@Resolver(() => AuditEntry)
export class AuditResolver {
  @Authorized(Role.OPERATOR)
  @Query(() => AuditEntryConnection, about("Newest first."))
  async auditLog(
    @Arg("filter", () => AuditFilter, nullable()) filter: AuditFilter | null,
    @Args(() => PageArgs) page: PageArgs,
    @Ctx() context: Context,
  ) {
    const hidden = context.caller.key.role === "ADMIN" ? null : KEY_ACTIONS;
    return keysetPage(context, page, auditList(await appsInScope(context, filter?.app), hidden, filter ?? {}));
  }

  @FieldResolver(() => App, nullable())
  app(@Root() entry: AuditEntry, @Ctx() { loaders }: Context) {
    return loaders.find(App, entry.appId);
  }
}

@Resolver(() => Gateway)
export class GatewayResolver {
  @Authorized(Role.VIEWER)
  @Query(() => [Gateway], about("By name."))
  gateways(@Ctx() { reader }: Context) {
    return reader.find(Gateway, { order: { name: "ASC" } });
  }

  @FieldResolver(() => Boolean, about("False once it has stopped, or has been silent for 15 seconds."))
  online(@Root() gateway: Gateway, @Ctx() { store }: Context) {
    return isOnline(gateway, store.clock.now());
  }
}
