import type { Task } from "../entities";
import { Keyring } from "./access/keyring";
import { RefusedConnects } from "./commands/workers/refused-connects";
import { Merger } from "./transaction/merger";
import type { Store } from "./transaction/store";
import { enqueueTasks, type EnqueueCall } from "./commands/tasks/enqueue";
import { reportTasks, type ReportCall, type ReportResult } from "./commands/tasks/report";
import { WaitingRoom } from "./commands/tasks/waiting-room";

export interface EngineSettings {
  webhookHosts: string[];
  maxWaitingClaims: number;
}

/** The parts of the engine that keep something in memory. Every other command is a function of the store. */
export class Engine {
  readonly keyring: Keyring;
  readonly claims: WaitingRoom;
  readonly enqueues: Merger<EnqueueCall, Task[]>;
  readonly reports: Merger<ReportCall, ReportResult[]>;
  readonly refusedConnects: RefusedConnects;

  constructor(
    readonly store: Store,
    readonly settings: EngineSettings,
  ) {
    this.keyring = new Keyring(store.db);
    store.signals.on("keysChanged", () => this.keyring.forget());
    this.claims = new WaitingRoom(store, settings.maxWaitingClaims);
    this.enqueues = new Merger((calls) => enqueueTasks(store, calls));
    this.reports = new Merger((calls) => reportTasks(store, calls));
    this.refusedConnects = new RefusedConnects(store);
  }
}
