import { Column, Entity } from "typeorm";
import { INTEGER, orNull, Row } from "./base";

/** A job or a child schedule that a living schedule's current steps refer to. */
@Entity("step_links")
export class StepLink extends Row {
  @Column(INTEGER)
  scheduleId = 0;

  @Column(orNull(INTEGER))
  jobId: number | null = null;

  @Column(orNull(INTEGER))
  childId: number | null = null;
}
