import { Session, type Link } from "../database/session";
import type { Node } from "../entities";
import type { Entry } from "../events/event";
import { EventBuffer } from "../events/event-buffer";
import { Budget, BUDGETS } from "../rules/limits/budget";
import type { AlertKind, Change } from "../rules/states/enums";
import { CountChanges } from "./counts/count-changes";
import type { TransactionMeter } from "./meter";

export type DutyName =
  "fire" | "advance" | "adopt" | "cut" | "backfill" | "promote" | "sweep" | "close" | "overdue" | "webhooks" | "keys";

export interface GatewayIdentity {
  id: number;
  name: string;
}

export interface Incident {
  appId: number;
  kind: AlertKind;
  /** The id of the job, schedule or worker whose open alert it counts up. */
  ownerId: string;
  subjectId: string;
  /** For a run's alert: the name of its schedule. */
  schedule?: string;
  message: string;
}

/** One transaction, and what it has yet to write at its end. */
export class Tx extends Session {
  /** For the work that it may leave to a later transaction: steps to start, tasks to hand out. */
  readonly budget = new Budget(BUDGETS.work);
  readonly events = new EventBuffer();
  readonly counts: CountChanges;
  readonly incidents: Incident[] = [];
  /** The ids of the jobs, schedules and workers whose open alerts end. */
  readonly recovered = new Set<string>();
  /** The slots that it has made runs for. */
  readonly firedSlots: number[] = [];
  readonly dues = new Map<DutyName, number>();
  private readonly readyJobs = new Map<number, number>();

  constructor(
    link: Link,
    readonly now: number,
    readonly gateway: GatewayIdentity,
    readonly meter: TransactionMeter,
  ) {
    super({ ...link, meter });
    this.counts = new CountChanges(now, gateway.id);
  }

  /** Tells nodeChanged's subscribers. */
  changed(node: Pick<Node, "id" | "nodeKind"> & { appId?: number }, change: Change): void {
    this.events.add(node.id, { type: "node", appId: node.appId ?? node.id, kind: node.nodeKind, change });
  }

  /** Wakes the claims that wait on a job, on every gateway. */
  ready(appId: number, jobId: number): void {
    this.readyJobs.set(jobId, appId);
  }

  /** Wakes one of this gateway's duties at a time. */
  due(duty: DutyName, at: number | null): void {
    if (at !== null && at < (this.dues.get(duty) ?? Infinity)) this.dues.set(duty, at);
  }

  finishEvents(): Entry[] {
    for (const [jobId, appId] of this.readyJobs) this.events.add(jobId, { type: "ready", appId });
    return this.events.entries;
  }
}
