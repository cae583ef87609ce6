import type { FormattedExecutionResult } from "graphql";
import { MessageType, type SubscribeMessage } from "graphql-ws";
import type { Context } from "../../graphql/context/context";
import type { Results } from "../../graphql/execution/stream";
import { jsonText, LIMITS, overLimit } from "../../rules";
import type { Host } from "../traffic/host";
import type { Peer } from "./peer";

/** A text among a message's parameters, whose names may be in any letter case, as those of headers are. */
export function parameter(parameters: Record<string, unknown> | null | undefined, name: string): string | undefined {
  const value = Object.entries(parameters ?? {}).find(([key]) => key.toLowerCase() === name)?.[1];
  return typeof value === "string" ? value : undefined;
}

/** Sends an operation's results until it ends, and nothing after that, since its id may belong to a new one by then. */
export async function answerOperation(
  { pipeline, traffic, metrics }: Host,
  peer: Peer,
  { id, payload }: SubscribeMessage,
  bytes: number,
): Promise<void> {
  let open = true;
  let context: Context | undefined;
  let subscription: Results | undefined;
  const end = () => {
    if (!open) return;
    open = false;
    context?.cancellation.cancel();
    peer.operations.delete(id);
    if (!subscription) return;
    peer.subscriptions--;
    // A failure of the stream is reported by its reader.
    subscription.return().catch(() => undefined);
  };
  peer.operations.set(id, end);

  const begin = async (weigh: (bytes: number) => void) => {
    weigh(bytes);
    const traceparent = parameter(payload.extensions, "traceparent") ?? peer.credentials.traceparent;
    context = await pipeline.identify({ ...peer.credentials, traceparent });
    if (!open) context.cancellation.cancel();
    const outcome = await pipeline.answer({ ...payload, operationName: payload.operationName || null }, context);
    if (!(Symbol.asyncIterator in outcome) || !open) return outcome;
    const most = LIMITS.subscriptionsPerSocket;
    if (peer.subscriptions >= most)
      throw overLimit("socket", `has ${most} subscriptions open already. Complete some, or open another socket.`);
    peer.subscriptions++;
    return (subscription = outcome);
  };

  const opening = `{"id":${JSON.stringify(id)},"type":`;
  const tell = (type: MessageType, json?: string) =>
    open ? peer.send(`${opening}"${type}"${json ? `,"payload":${json}` : ""}}`) : undefined;
  try {
    const outcome = await metrics
      .timeCall("websocket", () => traffic.carry(begin))
      .catch((error: unknown): FormattedExecutionResult => ({ errors: [pipeline.mask(error)] }));
    if (Symbol.asyncIterator in outcome) {
      if (!open) return;
      for await (const some of outcome) {
        for (const result of some) {
          const drained = tell(MessageType.Next, result);
          if (drained) await drained;
        }
      }
    } else if ("data" in outcome) void tell(MessageType.Next, jsonText(outcome));
    else return void tell(MessageType.Error, jsonText(outcome.errors));
    void tell(MessageType.Complete);
  } finally {
    end();
  }
}
