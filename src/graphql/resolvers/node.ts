import { Arg, Authorized, Ctx, ID, Query, Resolver } from "type-graphql";
import type { EntityClass } from "../../database";
import { visible } from "../../engine";
import { ApiKey, AuditEntry, ENTITY_OF, Node, nullable } from "../../entities";
import { parseNodeId, Role, type NodeKind, type NodeRef } from "../../rules";
import type { Context } from "../context/context";
import { roleRefusal } from "./auth";

const LEAST_ROLE: Partial<Record<NodeKind, Role>> = { key: "ADMIN", audit: "OPERATOR", webhook: "OPERATOR" };

/** Entries about keys are for admins. Others that belong to no app are for keys that cover every app. */
export const KEY_ACTIONS = ["createApiKey", "revokeApiKey"];

export async function findNode({ caller, loaders }: Context, { kind, id }: NodeRef): Promise<Node | null> {
  const node = await loaders.find(ENTITY_OF[kind], id);
  if (node instanceof ApiKey) return node;
  if (node instanceof AuditEntry && node.appId === null) {
    return caller.key.role === "ADMIN" || (caller.key.apps === null && !KEY_ACTIONS.includes(node.action))
      ? node
      : null;
  }
  return visible(caller, node);
}

/** Null for one that is deleted, or outside the key's apps. */
export async function findVisible<T extends Node>(
  { caller, loaders }: Context,
  entity: EntityClass<T>,
  id: number,
): Promise<T | null> {
  return visible(caller, await loaders.find(entity, id));
}

@Resolver()
export class NodeResolver {
  @Authorized(Role.VIEWER)
  @Query(() => Node, nullable("Any node, by its id."))
  node(@Arg("id", () => ID) id: string, @Ctx() context: Context): Promise<Node | null> {
    const ref = parseNodeId(id);
    const ownKey = ref.kind === "key" && ref.id === context.caller.key.id;
    const refusal = ownKey ? null : roleRefusal(context.caller, LEAST_ROLE[ref.kind] ?? "VIEWER", `node(${id})`);
    if (refusal) throw refusal;
    return findNode(context, ref);
  }
}
