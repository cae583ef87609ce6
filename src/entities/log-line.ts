import { Field, ID, Int } from "type-graphql";
import { Column, Entity } from "typeorm";
import { formatId, LogLevel } from "../rules";
import { DateTime, INTEGER, nullable, orNull, OutputType, Row, TEXT, TIME } from "./base";

@Entity("log_lines")
@OutputType("A line that a handler wrote during an attempt.")
export class LogLine extends Row {
  @Column(INTEGER)
  taskId = 0;

  @Column(orNull(INTEGER))
  runId: number | null = null;

  @Field(() => DateTime)
  @Column(TIME)
  at = 0;

  @Field(() => LogLevel)
  @Column(TEXT)
  level: LogLevel = "INFO";

  @Field(() => String)
  @Column(TEXT)
  message = "";

  @Field(() => Int, nullable("The attempt's number."))
  @Column(INTEGER)
  attempt = 0;

  @Field(() => String, nullable("In a run: the step that its task carries out."))
  @Column(orNull(TEXT))
  step: string | null = null;

  @Field(() => ID, { name: "id" })
  get lineId(): string {
    return formatId("log", this.id);
  }

  @Field(() => ID, { name: "taskId", nullable: true })
  get taskNodeId(): string {
    return formatId("task", this.taskId);
  }

  @Field(() => ID, { name: "runId", nullable: true })
  get runNodeId(): string | null {
    return this.runId === null ? null : formatId("run", this.runId);
  }
}
