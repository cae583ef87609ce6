import type { AuthChecker } from "type-graphql";
import { hasRole, type Caller } from "../../engine";
import type { WorkerInput } from "../../entities";
import { Refusal, type Role } from "../../rules";
import type { Context } from "../context/context";

export function roleRefusal(caller: Caller, least: Role, field: string): Refusal | null {
  if (hasRole(caller, least)) return null;
  return new Refusal(
    "FORBIDDEN",
    `needs the role ${least} or above, and this key is ${caller.key.role}. Use another key.`,
    field,
  );
}

/** `@Authorized(role)` names the least role that a field needs. Which apps a key covers is each command's and list's concern. */
export const checkRole: AuthChecker<Context, Role> = async ({ context, info, args }, [least = "ADMIN"]) => {
  // Every root field passes through here, and a mutation's fields are executed one after another.
  if (info.parentType.name === "Mutation") context.forgetLoaded();
  const refusal = roleRefusal(context.caller, least, info.fieldName);
  if (!refusal) return true;
  if (info.fieldName === "connectWorker")
    await context.engine.refusedConnects.record(context.origin, args.input as WorkerInput, refusal);
  throw refusal;
};
