import { Column, Entity } from "typeorm";
import type { StepState } from "../rules";
import { BOOLEAN, INTEGER, orNull, Row, TEXT } from "./base";

/**
 * A run's arrival at a step. It holds the routing only; times and errors stay with the attempts and child runs.
 * It has neither a task nor a child run when the step could not be started.
 */
@Entity("visits")
export class Visit extends Row {
  @Column(INTEGER)
  runId = 0;

  @Column(TEXT)
  step = "";

  @Column(TEXT)
  state: StepState = "ACTIVE";

  @Column(orNull(INTEGER))
  taskId: number | null = null;

  @Column(orNull(INTEGER))
  childRunId: number | null = null;

  @Column(orNull(TEXT))
  nextStep: string | null = null;

  @Column(BOOLEAN)
  isEnd = false;

  /** The run's finishCount when it began: the visits finished by then are its inputs. */
  @Column(INTEGER)
  finishedBefore = 0;

  @Column(orNull(INTEGER))
  finishNumber: number | null = null;

  @Column(INTEGER)
  outputBytes = 0;

  /** Once its run is long, a transaction that changes it sets this above that of every visit that it found in the run. */
  @Column(INTEGER)
  revision = 0;
}
