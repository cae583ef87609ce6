import type { ReportResult, Task } from "../entities";
import { Keyring } from "./access";
import { enqueueTasks, type EnqueueCall } from "./commands/tasks/enqueue";
import { reportTasks, type ReportCall } from "./commands/tasks/report";
import { WaitingRoom } from "./commands/tasks/waiting-room";
import { RefusedConnects } from "./commands/workers/refused-connects";
import { Merger } from "./transaction/merger";
import type { Store } from "./transaction/store";

/** The parts of the engine that keep something in memory. Every other command is a function of the store. */
export class Engine {
  readonly keyring: Keyring;
  readonly claims: WaitingRoom;
  readonly enqueues: Merger<EnqueueCall, Task[]>;
  readonly reports: Merger<ReportCall, ReportResult[]>;
  readonly refusedConnects: RefusedConnects;

  constructor(
    readonly store: Store,
    maxWaitingClaims: number,
  ) {
    this.keyring = new Keyring(store.db);
    store.signals.on("keysChanged", () => this.keyring.forget());
    this.claims = new WaitingRoom(store, maxWaitingClaims);
    this.enqueues = new Merger((calls) => enqueueTasks(store, calls));
    this.reports = new Merger((calls) => reportTasks(store, calls));
    this.refusedConnects = new RefusedConnects(store);
  }
}
