import type { FormattedExecutionResult } from "graphql";
import type { Pipeline, Request } from "../graphql/execution/pipeline";
import { badInput, ExactNumber, jsonText, parseJson } from "../rules";

export interface ExecuteOptions {
  key?: string | null;
  traceparent?: string;
}

const exactly = (_: string, value: unknown) =>
  typeof value === "bigint" ? new ExactNumber(String(value)).toJSON() : value;

/** Variables and result both pass through JSON, so that a test sees just what a client would. */
const asSent = <T>(value: unknown) => parseJson(jsonText(value, exactly)) as T;

export async function executeInProcess<Data>(
  pipeline: Pipeline,
  request: Request,
  { key, traceparent }: ExecuteOptions,
): Promise<FormattedExecutionResult<Data>> {
  const authorization = key == null ? undefined : `Bearer ${key}`;
  const context = await pipeline.identify({ authorization, traceparent, ip: null });
  try {
    const outcome = await pipeline.answer(asSent(request), context);
    if (!(Symbol.asyncIterator in outcome)) return asSent(outcome);
    const reason = "a subscription needs a stream. Connect a graphql-ws client to the gateway's url.";
    return { errors: [pipeline.mask(badInput("query", reason))] };
  } finally {
    context.cancellation.cancel();
  }
}
