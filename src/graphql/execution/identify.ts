import { Refusal } from "../../rules";
import { Context, type Services } from "../context/context";

export interface Credentials {
  authorization: string | undefined;
  traceparent: string | undefined;
  ip: string | null;
}

const TRACEPARENT = /^(?!ff)[\da-f]{2}-(?!0{32})([\da-f]{32})-(?!0{16})[\da-f]{16}-[\da-f]{2}(?:-|$)/;

/** Checks a call's key. A missing or bad one is kept in the context rather than thrown, since introspection needs none. */
export async function identify(services: Services, { authorization, traceparent, ip }: Credentials): Promise<Context> {
  const traceId = TRACEPARENT.exec(traceparent?.trim().toLowerCase() ?? "")?.[1] ?? null;
  try {
    return new Context(services, { key: await services.engine.keyring.authenticate(authorization), ip, traceId });
  } catch (error) {
    if (!(error instanceof Refusal)) throw error;
    return new Context(services, { key: null, ip, traceId }, error);
  }
}
