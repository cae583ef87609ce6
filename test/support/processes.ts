import { type ChildProcess, spawn } from "node:child_process";
import { EventEmitter, once } from "node:events";
import path from "node:path";
import { afterTest } from "./cleanup";
import { Client } from "./client";
import { createDatabase, type TestDatabase } from "./database";
import { ADMIN_KEY } from "./gateway";

export const ROOT = path.join(__dirname, "../..");
export const CLI = path.join(ROOT, "dist/cli/main.js");

/** Reading a bundle of certificates would triple the time that Node takes to start, and no test leaves this machine. */
const NOT_INHERITED = /^(TICKGATE_|NODE_EXTRA_CA_CERTS$)/;

export interface ProgramOptions {
  /** Added to this process's variables, less those that are NOT_INHERITED. `undefined` leaves one out. */
  env?: Record<string, string | undefined>;
  cwd?: string;
}

export interface Exit {
  code: number | null;
  signal: NodeJS.Signals | null;
}

/** A child process, which is killed when the test ends. */
export class Program {
  stdout = "";
  stderr = "";
  readonly child: ChildProcess;
  /** Resolves when it has ended and all its output is read. */
  readonly exited: Promise<Exit>;
  private readonly changes = new EventEmitter();
  private ended = false;

  constructor(command: string, args: string[], { env, cwd = ROOT }: ProgramOptions = {}) {
    const inherited = Object.entries(process.env).filter(([name]) => !NOT_INHERITED.test(name));
    this.child = spawn(command, args, { cwd, env: { ...Object.fromEntries(inherited), ...env } });
    for (const stream of ["stdout", "stderr"] as const) {
      this.child[stream]!.setEncoding("utf8").on("data", (text) => {
        this[stream] += text;
        this.changes.emit("change");
      });
    }
    this.child.on("error", (error) => (this.stderr += error.message));
    this.exited = new Promise((resolve) =>
      this.child.on("close", (code, signal) => {
        this.ended = true;
        this.changes.emit("change");
        resolve({ code, signal });
      }),
    );
    afterTest(() => this.kill("SIGKILL"));
  }

  /** Waits until either of its outputs matches. Rejects if it ends first. */
  async printed(pattern: RegExp): Promise<RegExpMatchArray> {
    for (;;) {
      const match = this.stdout.match(pattern) ?? this.stderr.match(pattern);
      if (match) return match;
      if (this.ended) throw new Error(`It ended without printing ${pattern}:\n${this.stdout}${this.stderr}`);
      await once(this.changes, "change");
    }
  }

  /** Sends a signal, and waits for the end. */
  kill(signal: NodeJS.Signals): Promise<Exit> {
    this.child.kill(signal);
    return this.exited;
  }

  /** Waits for an exit with code 0, and returns what it printed. */
  async output(): Promise<string> {
    const { code, signal } = await this.exited;
    if (code !== 0) throw new Error(`It ended with ${code ?? signal}:\n${this.stdout}${this.stderr}`);
    return this.stdout;
  }
}

export const node = (args: string[], options?: ProgramOptions) => new Program(process.execPath, args, options);

/** The built `tickgate` command. */
export const tickgate = (args: string[], options?: ProgramOptions) => node([CLI, ...args], options);

/** Runs an ES module that may import "tickgate/worker", with a gateway's URL and key in TICKGATE_URL and TICKGATE_KEY. */
export function script(source: string, { url, key }: Pick<Client, "url" | "key">): Program {
  return node(["--input-type=module", "-e", source], { env: { TICKGATE_URL: url, TICKGATE_KEY: key ?? undefined } });
}

/** Starts an SDK worker of the app "shop", and waits until it has connected. `options` is the source of an object. */
export async function startWorkerProcess(gateway: Pick<Client, "url" | "key">, options: string): Promise<Program> {
  const program = script(
    `import { setTimeout as sleep } from "node:timers/promises";
    import { createWorker } from "tickgate/worker";
    const { TICKGATE_URL: url, TICKGATE_KEY: key } = process.env;
    await createWorker({ url, key, app: "shop", ...${options} }).start();
    console.log("Worker started");`,
    gateway,
  );
  await program.printed(/Worker started/);
  return program;
}

export interface ServeOptions extends ProgramOptions {
  /** Default: a new, empty one. */
  database?: TestDatabase;
  port?: number;
  /** More flags for `tickgate serve`. */
  flags?: string[];
}

/** A `tickgate serve` process on the real clock, and a client with its admin key. */
export class GatewayProcess extends Client {
  constructor(
    url: string,
    readonly program: Program,
    readonly database: TestDatabase,
    private readonly options: ServeOptions,
  ) {
    super(url, ADMIN_KEY);
  }

  /** A new process on the same port and database. End this one first. */
  startAgain(): Promise<GatewayProcess> {
    return startGatewayProcess({ ...this.options, database: this.database, port: Number(new URL(this.url).port) });
  }
}

async function temporaryDatabase(): Promise<TestDatabase> {
  const database = await createDatabase();
  afterTest(() => database.drop());
  return database;
}

/** Starts the built gateway, and waits until it serves. It has no app yet. */
export async function startGatewayProcess(options: ServeOptions = {}): Promise<GatewayProcess> {
  const { port = 0, flags = [], env, cwd } = options;
  const database = options.database ?? (await temporaryDatabase());
  const program = tickgate(["serve", "--port", String(port), "--database", database.url, ...flags], {
    cwd,
    env: { TICKGATE_ADMIN_KEY: ADMIN_KEY, ...env },
  });
  const [, url] = await program.printed(/Tickgate is serving (\S+)\n/);
  return new GatewayProcess(url!, program, database, options);
}
