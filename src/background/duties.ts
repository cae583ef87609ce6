import { KEY_RECHECK } from "../engine/access/keyring";
import { CLOCK_CHECK, clockRecovery } from "../engine/commands/clock/recover";
import { cutDueBackfills } from "../engine/commands/jobs/backfills";
import { closeOutJobs } from "../engine/commands/jobs/close-out";
import { cutDueJobs } from "../engine/commands/jobs/cut";
import { raiseIdleAlerts } from "../engine/commands/jobs/idle";
import { advanceDeferredRuns } from "../engine/commands/runs/deferred";
import { fireDueSchedules } from "../engine/commands/runs/fire";
import { raiseOverdueAlerts } from "../engine/commands/runs/overdue";
import { promoteDelayedTasks } from "../engine/commands/tasks/promote";
import { sweepLeases } from "../engine/commands/tasks/sweep";
import { adoptBacklogs } from "../engine/commands/topics/adopt";
import { GATEWAY_HEARTBEAT, recordGatewayHeartbeat } from "../engine/commands/upkeep/gateways";
import { prune, type RetentionSettings } from "../engine/commands/upkeep/prune";
import { markLostWorkers } from "../engine/commands/workers/mark-lost";
import type { Engine } from "../engine/engine";
import type { DutyName } from "../engine/transaction/signals";
import { MINUTE, SECOND } from "../rules/time/durations";
import { Duty, type DutySpec } from "./duty";
import { inSteps } from "./in-steps";
import { WebhookSender } from "./webhook-sender";

/** All that a gateway does with no request to prompt it. Every gateway runs every duty; the database keeps them apart. */
export class Duties {
  private readonly duties: Map<string, Duty>;
  private readonly webhooks: WebhookSender;

  constructor(
    private readonly engine: Engine,
    retention: RetentionSettings,
    onError: (error: unknown, duty: string) => void,
  ) {
    const { store, keyring, settings } = engine;
    store.signals.on("failed", onError);
    this.webhooks = new WebhookSender(store, settings.webhookHosts, (error) => onError(error, "webhooks"));
    const specs: Record<DutyName | "keys" | "workers" | "idle" | "heartbeat" | "prune" | "clock", DutySpec> = {
      fire: { work: () => fireDueSchedules(store), every: SECOND },
      advance: { work: () => advanceDeferredRuns(store), every: 5 * SECOND },
      adopt: { work: () => adoptBacklogs(store), every: 5 * SECOND },
      cut: { work: () => cutDueJobs(store), every: SECOND },
      promote: { work: () => promoteDelayedTasks(store), every: SECOND },
      sweep: { work: () => sweepLeases(store), every: SECOND },
      backfill: { work: () => cutDueBackfills(store), every: 5 * SECOND },
      close: { work: () => closeOutJobs(store), every: 5 * SECOND },
      overdue: { work: () => raiseOverdueAlerts(store), every: 5 * SECOND },
      webhooks: { work: () => this.webhooks.sendDue(), every: 5 * SECOND },
      workers: { work: () => markLostWorkers(store), every: 5 * SECOND },
      idle: { work: () => raiseIdleAlerts(store), every: 5 * SECOND },
      keys: { work: () => keyring.recheck(), every: KEY_RECHECK },
      heartbeat: { work: () => recordGatewayHeartbeat(store), every: GATEWAY_HEARTBEAT },
      prune: inSteps(store.clock, 5 * MINUTE, () => prune(store, retention)),
      clock: inSteps(store.clock, CLOCK_CHECK, clockRecovery(store)),
    };
    this.duties = new Map(
      Object.entries(specs).map(([name, spec]) => [name, new Duty(store.clock, spec, (error) => onError(error, name))]),
    );
  }

  start(): void {
    const { signals, clock, db } = this.engine.store;
    signals.on("due", (name, at) => this.duties.get(name)?.wake(at));
    signals.on("keysChanged", () => this.duties.get("keys")?.wake(clock.now()));
    const wakeAll = () => this.duties.forEach((duty) => duty.wake(clock.now()));
    db.availability.on("clockJump", wakeAll);
    wakeAll();
  }

  async stop(): Promise<void> {
    await Promise.all([...this.duties.values()].map((duty) => duty.stop()));
    await this.webhooks.stop();
  }
}
