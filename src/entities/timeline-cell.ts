import { Column, Entity, PrimaryColumn } from "typeorm";
import { INTEGER, REAL } from "./base";

/** What a job's attempts add up to in one second, minute or hour, sharded as tallies are. */
@Entity("timeline_cells")
export class TimelineCell {
  @PrimaryColumn("bigint")
  jobId = 0;

  @PrimaryColumn("bigint")
  grainMs = 0;

  @PrimaryColumn("bigint")
  startsAt = 0;

  @PrimaryColumn("bigint")
  shard = 0;

  @Column(INTEGER)
  succeeded = 0;

  @Column(INTEGER)
  failed = 0;

  @Column(REAL)
  items = 0;

  @Column(INTEGER)
  busyMs = 0;
}
