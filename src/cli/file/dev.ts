import { createGateway, type Gateway, type GatewayOptions } from "../../server/gateway";
import { readSettings } from "../../server/settings";
import { print } from "../text/terminal";
import { printActivity } from "./activity";
import { apply } from "./apply";
import type { TickgateFile } from "./format/read";
import { startWorker, workerOf } from "./worker";

/** Whoever writes the file runs this gateway too, so the file's own webhooks are allowed. */
function withWebhookHosts(options: GatewayOptions, { contents }: TickgateFile): GatewayOptions {
  const hosts = Object.values(contents.webhooks ?? {}).map(({ url }) => URL.parse(url)?.host);
  return { ...options, webhookHosts: [...readSettings(options).webhookHosts, ...hosts.flatMap((host) => host || [])] };
}

async function run(gateway: Gateway, file: TickgateFile, prune: boolean): Promise<void> {
  const { url, adminKey: key } = gateway;
  if (key === null) throw new Error("This database has its admin keys already. Set TICKGATE_ADMIN_KEY to one.");
  const access = { url: [url], key };
  const worker = file.handlers.byName.size > 0 ? await workerOf(file, access) : undefined;
  const { data } = await gateway.execute<{ eventCursor: string }>("{ eventCursor }");
  print(await apply(file, access, { prune }));

  const printing = new AbortController();
  printActivity(url, key, file.contents.app, data!.eventCursor, printing.signal);
  const signalled = new Promise((resolve) => process.on("SIGTERM", resolve).on("SIGINT", resolve));
  try {
    if (worker) await startWorker(file, worker);
    console.log(`Tickgate is serving ${url}\nConsole: ${new URL("/", url).href}\nPress Ctrl-C to stop.`);
    await (worker?.stopped ?? signalled);
  } finally {
    printing.abort();
  }
}

/** A gateway, an apply and a worker, until a signal. The worker stops first, so that its last reports are taken. */
export async function dev(file: TickgateFile, options: GatewayOptions, prune: boolean): Promise<void> {
  const gateway = await createGateway(withWebhookHosts({ logLevel: "warn", ...options }, file));
  try {
    await run(gateway, file, prune);
  } finally {
    await gateway.close();
  }
}
