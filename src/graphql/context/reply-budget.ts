import { setImmediate } from "node:timers/promises";
import { getHeapStatistics } from "node:v8";
import { GraphQLError, type ExecutionResult } from "graphql";
import type { Meter } from "../../database";
import { ExactNumber, LIMITS, overLimit, Refusal } from "../../rules";

const OBJECT_BYTES = 500;
/** Not every row that is read becomes an object of the reply. */
const ROW_BYTES = 100;
const FEW_OBJECTS = 5000;
/** A query this small is served whatever the others hold. */
const SMALL_BYTES = 1024 * 1024;
/** A reply takes several times its size on the way from rows to text. The heap is the process's, and so is this count. */
const shared = { held: 0, most: getHeapStatistics().heap_size_limit / 10 };

const replyTooLarge = (): Refusal =>
  overLimit(
    "reply",
    "would be over the limit of 32 MB. Ask for fewer items, or fewer fields. A mutation has taken effect all the same.",
  );

/** Counts what one operation reads, and stops it before it fills the memory, by itself or together with others. */
export class ReplyBudget implements Meter {
  private bytes = 0;
  private listed = 0;
  private estimated = 0;
  private held = 0;
  private ended: (() => AbortSignal) | null = null;
  private refusal: Refusal | null = null;
  private stop: GraphQLError | null = null;
  private nextTurn: Promise<unknown> | null = null;

  /** From now on it also takes from what all queries share, until the signal aborts. */
  share(ended: () => AbortSignal, estimatedObjects: number): void {
    this.ended = ended;
    this.estimated = estimatedObjects;
    if ((this.refusal ??= this.check())) throw this.refusal;
  }

  spend(rows: number, bytes: number): void {
    this.bytes += rows * ROW_BYTES + bytes;
    if (!(this.refusal ??= this.check())) return;
    // Thousands of fields may wait for one read. graphql-js makes a new error for each, unless it has a path already.
    throw (this.stop ??= new GraphQLError(this.refusal.message, { originalError: this.refusal, path: [] }));
  }

  /** Counts a list's objects. A refused list is left empty, since an error for each of thousands would fill the heap too. */
  admit(list: unknown[]): unknown[] | Promise<unknown[]> {
    this.listed += list.length;
    const unlessRefused = () => {
      this.refusal ??= this.check();
      return this.exhausted ? [] : list;
    };
    if (this.listed <= FEW_OBJECTS) return unlessRefused();
    // Lists side by side arrive in one turn. Counting them all first saves executing those of a reply that is doomed.
    return (this.nextTurn ??= setImmediate().then(() => (this.nextTurn = null))).then(unlessRefused);
  }

  get exhausted(): boolean {
    return this.refusal !== null;
  }

  /** The result with its first errors only, or a refusal in its place if it cannot be sent. */
  limit({ data, errors }: ExecutionResult): ExecutionResult {
    const refusal =
      this.refusal ?? (fitsReply(data, mostDigits) || fitsReply(data, exactDigits) ? null : replyTooLarge());
    if (refusal) return { data: null, errors: [new GraphQLError(refusal.message, { originalError: refusal })] };
    return { data, errors: errors?.slice(0, LIMITS.replyErrors) };
  }

  private check(): Refusal | null {
    if (this.bytes > LIMITS.replyBytes) return replyTooLarge();
    if (this.listed > LIMITS.queryObjects)
      return overLimit("reply", `would have over ${LIMITS.queryObjects} objects. Ask for fewer lists within lists.`);
    const more = this.bytes + Math.max(this.listed, this.estimated) * OBJECT_BYTES - this.held;
    if (more < SMALL_BYTES || !this.ended) return null;
    if (shared.held > this.held && shared.held + more > shared.most) {
      return new Refusal("UNAVAILABLE", "This gateway has too many large replies in flight. Try again shortly.");
    }
    const signal = this.ended();
    if (signal.aborted) return new Refusal("UNAVAILABLE", "The call was cut off.");
    if (this.held === 0) signal.addEventListener("abort", () => (shared.held -= this.held));
    this.held += more;
    shared.held += more;
    return null;
  }
}

/** Writing a number out is slow, so that is done only for a reply that does not fit by the longest that each could be. */
const mostDigits = (value: number) => (value === (value | 0) ? 11 : 25);
const exactDigits = (value: number) => String(value).length;

/** Roughly whether a result fits, found without serialising it: aliases and shared relations can repeat one large value many times. */
function fitsReply(data: unknown, digitsOf: (value: number) => number): boolean {
  let room: number = LIMITS.replyBytes;
  const fits = (value: unknown): boolean => {
    // Escapes and multi-byte characters can make a text six times its length.
    if (typeof value === "string")
      room -= value.length < 100 ? value.length + 2 : Buffer.byteLength(JSON.stringify(value));
    else if (typeof value === "number") room -= digitsOf(value);
    else if (value instanceof ExactNumber) room -= value.text.length;
    else if (Array.isArray(value)) return (room -= value.length + 2) >= 0 && value.every(fits);
    else if (typeof value === "object" && value !== null) {
      for (const key in value)
        if ((room -= key.length + 4) < 0 || !fits((value as Record<string, unknown>)[key])) return false;
    } else room -= 4;
    return room >= 0;
  };
  return fits(data);
}
