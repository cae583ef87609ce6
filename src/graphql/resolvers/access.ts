import { Arg, Args, Authorized, Ctx, FieldResolver, Mutation, Query, Resolver, Root } from "type-graphql";
import { sql } from "../../database/sql";
import { createApiKey, revokeApiKey } from "../../engine/access/keys";
import { isOnline } from "../../engine/gateways";
import { ApiKey, App, AuditEntry, Gateway } from "../../entities";
import { about, nullable } from "../../entities/fields";
import { Role } from "../../rules/states/enums";
import { parseId } from "../../rules/input/ids";
import type { Context } from "../context";
import { ApiKeyInput } from "../inputs/definitions";
import { AuditFilter } from "../inputs/filters";
import { appsInScope, equals, inApps, within } from "../lists/scope";
import { connectionOf, PageArgs } from "../paging/connection";
import { keysetPage } from "../paging/keyset";
import { NewApiKey } from "../results";
import { IdArg } from "./args";
import { KEY_ACTIONS } from "./node";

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
    return keysetPage(context, page, { entity: ApiKey, order: { by: "name" }, scans: [{ where: [] }] });
  }

  @Authorized(Role.ADMIN)
  @Mutation(() => NewApiKey, about("Makes a key, and shows its secret once."))
  createApiKey(@Arg("input", () => ApiKeyInput) input: ApiKeyInput, @Ctx() { store, caller }: Context) {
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
    const where = [
      inApps(await appsInScope(context, filter?.app)),
      context.caller.key.role !== "ADMIN" && sql`action NOT IN ${KEY_ACTIONS}`,
      equals("action", filter?.action),
      equals("success", filter?.success),
      ...within("created_at", filter?.since, filter?.until),
    ];
    return keysetPage(context, page, { entity: AuditEntry, order: "newest", scans: [{ where }] });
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
