import { Column, Entity, PrimaryColumn } from "typeorm";
import type { TaskState } from "../rules";
import { INTEGER, orNull, REAL, TEXT, TIME } from "./base";

/** WINDOWS counts only those tasks of a job that its cursor cut. */
export type TallySubject = "JOB" | "WINDOWS" | "BACKFILL" | "WORKER" | "TOPIC" | "SCHEDULE";

/** Running totals, so that no count scans history. Each gateway adds to its own shard, and a reader sums them. */
@Entity("tallies")
export class Tally {
  @PrimaryColumn("varchar")
  subject: TallySubject = "JOB";

  @PrimaryColumn("bigint")
  subjectId = 0;

  @PrimaryColumn("bigint")
  shard = 0;

  @Column(INTEGER)
  pending = 0;

  @Column(INTEGER)
  running = 0;

  @Column(INTEGER)
  succeeded = 0;

  @Column(INTEGER)
  failed = 0;

  @Column(INTEGER)
  cancelled = 0;

  @Column(INTEGER)
  expired = 0;

  @Column(INTEGER)
  messages = 0;

  @Column(INTEGER)
  attempts = 0;

  @Column(INTEGER)
  errors = 0;

  /** Reals, because workers choose these numbers and their sum must never overflow. */
  @Column(REAL)
  itemsTotal = 0;

  @Column(REAL)
  itemsSucceeded = 0;

  @Column(INTEGER)
  busyMs = 0;

  @Column(orNull(TIME))
  lastActiveAt: number | null = null;

  @Column(orNull(TIME))
  lastSuccessAt: number | null = null;

  @Column(orNull(TEXT))
  lastState: TaskState | null = null;

  @Column(orNull(TEXT))
  lastKey: string | null = null;

  @Column(orNull(TEXT))
  lastTraceId: string | null = null;
}
