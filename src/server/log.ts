import { pino, type Logger } from "pino";
import { isOutage } from "../database";

const REPEAT_AFTER_MS = 5000;

/** JSON lines on standard error, which leaves standard output to the command. */
export const createLogger = (level: string): Logger =>
  pino({ level, timestamp: pino.stdTimeFunctions.isoTime }, process.stderr);

function rootCause(error: unknown): unknown {
  return error instanceof Error && error.cause ? rootCause(error.cause) : error;
}

/** Logs what went wrong inside the gateway. An outage fails every call and duty, and is told once in a while. */
export function faultLog(logger: Logger): (error: unknown, duty?: string) => void {
  let quietUntil = 0;
  return (error, duty) => {
    // Only these are taken: a failed query's error also carries its parameters, which are users' data.
    const { message, stack, code } = Object(rootCause(error)) as NodeJS.ErrnoException;
    if (!isOutage(error)) return logger.error({ duty, stack }, message);
    if (performance.now() < quietUntil) return;
    quietUntil = performance.now() + REPEAT_AFTER_MS;
    logger.warn({ duty, cause: message || code }, (error as Error).message);
  };
}
