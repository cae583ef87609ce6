import type { FormattedExecutionResult } from "graphql";
import type { Pipeline, Request } from "../graphql/execution/pipeline";
import { ExactNumber, jsonText, parseJson } from "../rules/values/json";
import { badInput } from "../rules/input/refusal";
import { Cancellation } from "../graphql/context/cancellation";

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
  const identity = await pipeline.identify({
    authorization: key == null ? undefined : `Bearer ${key}`,
    traceparent,
    ip: null,
  });
  const cancellation = new Cancellation(pipeline.services.engine, identity);
  try {
    const outcome = await pipeline.run(asSent(request), pipeline.contextFor(identity, cancellation.signal));
    if (!(Symbol.asyncIterator in outcome)) return asSent(outcome);
    return {
      errors: [
        pipeline.mask(
          badInput("query", "a subscription needs a stream. Connect a graphql-ws client to the gateway's url."),
        ),
      ],
    };
  } finally {
    cancellation.end();
  }
}
