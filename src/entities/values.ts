import { Float } from "type-graphql";
import { NonNull, Nullable, OutputType, SafeInt } from "./base";

@OutputType("An error, as a worker or the gateway told it.")
export class Failure {
  @Nullable(String, "The worker's own word, or the gateway's, such as LOST or TIMED_OUT.")
  code!: string | null;

  @NonNull(String)
  message!: string;

  @Nullable(String)
  stack!: string | null;
}

@OutputType("What the ended attempts add up to.")
export class WorkStats {
  @NonNull(SafeInt)
  attempts!: number;

  @NonNull(SafeInt, "Attempts that failed, timed out or were lost.")
  errors!: number;

  @NonNull(SafeInt, "The rows, messages or other items that they dealt with.")
  itemsTotal!: number;

  @NonNull(SafeInt)
  itemsSucceeded!: number;

  @NonNull(Float, "The sum of the attempts' durations.")
  busySeconds!: number;

  @Nullable(Float, "itemsTotal over busySeconds.")
  itemsPerSecond!: number | null;
}

@OutputType("How many of the tasks kept are in each state.")
export class TaskCounts {
  @NonNull(SafeInt)
  pending!: number;

  @NonNull(SafeInt)
  running!: number;

  @NonNull(SafeInt)
  succeeded!: number;

  @NonNull(SafeInt)
  failed!: number;

  @NonNull(SafeInt)
  cancelled!: number;

  @NonNull(SafeInt)
  expired!: number;
}

export const failure = (code: string, message: string): Failure => ({ code, message, stack: null });
