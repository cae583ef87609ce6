import { Field, Float, Int } from "type-graphql";
import { Column, Entity } from "typeorm";
import { AttemptOutcome, SECOND } from "../rules";
import { about, BOOLEAN, DateTime, INTEGER, Node, NodeType, nullable, orNull, SafeInt, TEXT, TIME } from "./base";
import { Failure } from "./values";

@Entity("attempts")
@NodeType("attempt", "One try at a task, by one worker.")
export class Attempt extends Node {
  @Column(INTEGER)
  appId = 0;

  @Column(INTEGER)
  jobId = 0;

  @Column(INTEGER)
  taskId = 0;

  @Column(orNull(INTEGER))
  runId: number | null = null;

  @Column(INTEGER)
  workerId = 0;

  @Field(() => Int, about("1 for the task's first."))
  @Column(INTEGER)
  number = 0;

  @Field(() => AttemptOutcome, nullable("Null while it runs."))
  @Column(orNull(TEXT))
  outcome: AttemptOutcome | null = null;

  /** Its job's id again, if it ended any way but SUCCEEDED. Only those are in the index of a job's errors. */
  @Column(orNull(INTEGER))
  unsuccessfulJobId: number | null = null;

  /** Its worker ended it, which makes another report a DUPLICATE rather than STALE. */
  @Column(BOOLEAN)
  reported = false;

  @Column(TEXT)
  secret = "";

  /** Empty once it has ended, so that the index on outcome and claim key lists ended attempts by id. */
  @Column(TEXT)
  claimKey = "";

  @Field(() => String, about("The worker's instance name."))
  @Column(TEXT)
  instance = "";

  @Field(() => String, nullable())
  @Column(orNull(TEXT))
  host: string | null = null;

  @Field(() => Int, nullable("The worker's process id, or the child's where the handler reported one."))
  @Column(orNull(INTEGER))
  pid: number | null = null;

  @Field(() => String, nullable())
  @Column(orNull(TEXT))
  ip: string | null = null;

  @Field(() => String, about("The gateway that handed it out."))
  @Column(TEXT)
  gateway = "";

  @Field(() => DateTime)
  @Column(TIME)
  startedAt = 0;

  @Column(INTEGER)
  leaseMs = 0;

  @Column(TIME)
  expiresAt = 0;

  @Column(TIME)
  timeoutAt = 0;

  @Field(() => DateTime, nullable())
  @Column(orNull(TIME))
  endedAt: number | null = null;

  @Field(() => SafeInt, nullable("The rows, messages or other items that it dealt with."))
  @Column(orNull(INTEGER))
  itemsTotal: number | null = null;

  @Field(() => SafeInt, nullable("Those of itemsTotal that went well."))
  @Column(orNull(INTEGER))
  itemsSucceeded: number | null = null;

  @Field(() => String, nullable("The last item that the handler dealt with, in its own terms."))
  @Column(orNull(TEXT))
  lastKey: string | null = null;

  @Field(() => String, nullable("The handler's remark."))
  @Column(orNull(TEXT))
  note: string | null = null;

  @Column(orNull(TEXT))
  errorCode: string | null = null;

  @Column(orNull(TEXT))
  errorMessage: string | null = null;

  @Column(orNull(TEXT))
  errorStack: string | null = null;

  @Field(() => String, nullable("Its task's."))
  @Column(orNull(TEXT))
  traceId: string | null = null;

  @Column(INTEGER)
  logLines = 0;

  /** The highest sequence number among its log lines. */
  @Column(INTEGER)
  logSequence = 0;

  @Field(() => Float, nullable())
  get durationSeconds(): number | null {
    return this.endedAt === null ? null : (this.endedAt - this.startedAt) / SECOND;
  }

  @Field(() => Float, nullable("itemsTotal over durationSeconds."))
  get itemsPerSecond(): number | null {
    return this.itemsTotal !== null && this.durationSeconds ? this.itemsTotal / this.durationSeconds : null;
  }

  @Field(() => Failure, nullable())
  get error(): Failure | null {
    return this.errorMessage === null
      ? null
      : { code: this.errorCode, message: this.errorMessage, stack: this.errorStack };
  }
}
