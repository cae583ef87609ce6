import { Field, Float } from "type-graphql";
import { about, nullable, OutputType, SafeInt } from "./base";

@OutputType("An error, as a worker or the gateway told it.")
export class Failure {
  @Field(() => String, nullable("The worker's own word, or the gateway's, such as LOST or TIMED_OUT."))
  code!: string | null;

  @Field(() => String)
  message!: string;

  @Field(() => String, nullable())
  stack!: string | null;
}

@OutputType("What the ended attempts add up to.")
export class WorkStats {
  @Field(() => SafeInt)
  attempts!: number;

  @Field(() => SafeInt, about("Attempts that failed, timed out or were lost."))
  errors!: number;

  @Field(() => SafeInt, about("The rows, messages or other items that they dealt with."))
  itemsTotal!: number;

  @Field(() => SafeInt)
  itemsSucceeded!: number;

  @Field(() => Float, about("The sum of the attempts' durations."))
  busySeconds!: number;

  @Field(() => Float, nullable("itemsTotal over busySeconds."))
  itemsPerSecond!: number | null;
}

@OutputType("How many of the tasks kept are in each state.")
export class TaskCounts {
  @Field(() => SafeInt)
  pending!: number;

  @Field(() => SafeInt)
  running!: number;

  @Field(() => SafeInt)
  succeeded!: number;

  @Field(() => SafeInt)
  failed!: number;

  @Field(() => SafeInt)
  cancelled!: number;

  @Field(() => SafeInt)
  expired!: number;
}

/** An error that the gateway itself tells of. */
export const failure = (code: string, message: string): Failure => ({ code, message, stack: null });
