import { Plan, type Attempt, type Failure } from "../../entities";
import type { Loaders } from "../context/loaders";

export const errorOf = (attempt: Attempt, loaders: Loaders): Failure | null | Promise<Failure | null> =>
  loaders.filled(attempt, ["errorMessage", "errorStack"], () => attempt.error);

export async function wholePlan(id: number, loaders: Loaders): Promise<Plan> {
  return loaders.filled(await loaders.get(Plan, id), ["steps"], (plan) => plan);
}
