import { Column, Entity } from "typeorm";
import type { Execution, Route, StepDefinition } from "../rules";
import { INTEGER, JSON_TEXT, orNull, REAL, Row, TEXT } from "./base";

/** One revision of a schedule's steps. It never changes, so an edit cannot alter a run in flight. */
@Entity("plans")
export class Plan extends Row implements Route {
  @Column(INTEGER)
  scheduleId = 0;

  @Column(TEXT)
  execution: Execution = "SERIAL";

  @Column(orNull(INTEGER))
  maxParallel: number | null = null;

  @Column(INTEGER)
  priority = 0;

  @Column(orNull(INTEGER))
  stepMaxRetries: number | null = null;

  @Column(orNull(REAL))
  stepRetryDelaySeconds: number | null = null;

  @Column(TEXT)
  timezone = "UTC";

  @Column(JSON_TEXT)
  steps: StepDefinition[] = [];
}
