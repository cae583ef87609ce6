import {
  createSourceEventStream,
  getOperationAST,
  GraphQLError,
  OperationTypeNode,
  validate,
  type DocumentNode,
  type ExecutionResult,
  type FormattedExecutionResult,
  type GraphQLFormattedError,
  type OperationDefinitionNode,
} from "graphql";
import { LRUCache } from "lru-cache";
import { spendTurn, turnIsOver } from "../../database/turn";
import type { Origin } from "../../engine/access/caller";
import { formatCursor } from "../../events/cursor";
import type { Event } from "../../events/event";
import { patiently } from "../../events/follow";
import { weight } from "../../rules/limits/budget";
import { jsonText } from "../../rules/values/json";
import { LIMITS } from "../../rules/limits/limits";
import { Refusal } from "../../rules/input/refusal";
import { Context, type Services } from "../context/context";
import { asGraphQLError, maskError } from "./errors";
import { argumentOf, checkCost, rootFields, type Cost, type Variables } from "../limits/cost";
import { screenDocument } from "../limits/document";
import { withCountedLists } from "../limits/lists";
import type { ReplyBudget } from "../context/reply-budget";
import { Operation } from "./operation";
import { tickgateSchema } from "../schema";
import { SharedResults } from "./shared-results";
import { convertExactNumbers } from "./variable-numbers";

export interface Request {
  query: string;
  operationName?: string | null;
  variables?: Variables | null;
}

export interface Credentials {
  authorization: string | undefined;
  traceparent: string | undefined;
  ip: string | null;
}

export type Identity = { origin: Origin; refusal: Refusal | null };
/** A subscription's results as JSON text, some at a time. */
export type Results = AsyncGenerator<Iterable<string>, void>;

const TRACEPARENT = /^(?!ff)[\da-f]{2}-(?!0{32})([\da-f]{32})-(?!0{16})[\da-f]{16}-[\da-f]{2}(?:-|$)/;
const isUnavailable = ({ originalError }: GraphQLError) =>
  originalError instanceof Refusal && originalError.code === "UNAVAILABLE";

/** Events that are over the limits of a reply together, and may not be apart. */
class TooManyAtOnce extends Error {}

/** The stages that every operation passes, whichever transport brought it: key, limits, execution, error masking. */
export class Pipeline {
  readonly schema = withCountedLists(tickgateSchema());
  private readonly documents = new LRUCache<string, { document: DocumentNode; errors?: readonly GraphQLError[] }>({
    maxSize: 300_000,
    sizeCalculation: (_, query) => query.length + 100,
  });

  private readonly operations = new WeakMap<OperationDefinitionNode, Operation>();
  private readonly shared = new SharedResults();

  constructor(
    readonly services: Services,
    private readonly onFault: (error: Error) => void,
  ) {}

  readonly mask = (error: unknown): GraphQLFormattedError => maskError(error, this.onFault);

  /** A missing or bad key is kept rather than thrown, because introspection needs none. */
  async identify({ authorization, traceparent, ip }: Credentials): Promise<Identity> {
    const traceId = TRACEPARENT.exec(traceparent?.trim().toLowerCase() ?? "")?.[1] ?? null;
    try {
      return {
        origin: { key: await this.services.engine.keyring.authenticate(authorization), ip, traceId },
        refusal: null,
      };
    } catch (error) {
      if (!(error instanceof Refusal)) throw error;
      return { origin: { key: null, ip, traceId }, refusal: error };
    }
  }

  contextFor({ origin, refusal }: Identity, signal: () => AbortSignal): Context {
    return new Context(this.services, origin, refusal, signal);
  }

  screen(query: string) {
    const entry = this.documents.get(query) ?? { document: screenDocument(query) };
    this.documents.set(query, entry);
    return entry;
  }

  /** The last check of a valid operation before it runs. */
  async admit(
    context: Context,
    document: DocumentNode,
    operation: OperationDefinitionNode,
    variables: Variables,
  ): Promise<Cost> {
    // A variable may be named $constructor.
    Object.setPrototypeOf(variables, null);
    const fields = rootFields(document, operation.selectionSet);
    const { keyRefusal, engine, tail } = context;
    if (keyRefusal && fields.some((field) => !field.name.value.startsWith("__"))) {
      const connect = fields.find((field) => field.name.value === "connectWorker");
      const { app, instance } = Object(connect && argumentOf(operation, variables, connect, "input")) as Record<
        string,
        unknown
      >;
      if (typeof app === "string" && typeof instance === "string")
        await engine.refusedConnects.record(context.origin, { app, instance }, keyRefusal);
      throw keyRefusal;
    }
    convertExactNumbers(this.schema, operation, variables);
    const cost = checkCost(this.schema, document, operation, variables);
    context.variableItems = cost.items;
    // Reading long lists and coercing them are a turn's work each.
    spendTurn(weight(cost.items));
    if (cost.items > LIMITS.itemsPerCall) await turnIsOver();
    if (operation.operation === OperationTypeNode.QUERY) context.budget.share(context.signal, cost.objects);
    if (fields.some((field) => field.name.value === "eventCursor"))
      context.eventCursor = formatCursor(await tail.positionOf(null));
    return cost;
  }

  /** Masks a result's errors, or replaces a result that is too large. */
  finish({ data, errors }: ExecutionResult, budget?: ReplyBudget): FormattedExecutionResult {
    const refusal = budget?.refusalOf(data);
    if (refusal) return { data: null, errors: [this.mask(refusal)] };
    return {
      ...(errors && { errors: errors.slice(0, LIMITS.replyErrors).map(this.mask) }),
      ...(data !== undefined && { data }),
    };
  }

  operationFor(document: DocumentNode, definition: OperationDefinitionNode): Operation {
    const operation = this.operations.get(definition) ?? new Operation(this.schema, document, definition);
    this.operations.set(definition, operation);
    return operation;
  }

  /** Runs an operation from start to end. It never throws: whatever goes wrong is in the result. */
  async run(
    { query, operationName, variables }: Request,
    context: Context,
  ): Promise<FormattedExecutionResult | Results> {
    try {
      const screened = this.screen(query);
      const { document } = screened;
      screened.errors ??= validate(this.schema, document);
      if (screened.errors.length > 0) return this.finish({ errors: screened.errors });
      const operation = getOperationAST(document, operationName);
      if (!operation) throw new GraphQLError("operationName must name one of the document's operations.");
      const { atOnce } = await this.admit(context, document, operation, variables ?? {});

      const prepared = this.operationFor(document, operation);
      if (operation.operation !== OperationTypeNode.SUBSCRIPTION)
        return this.finish(await prepared.execute(context, variables ?? {}), context.budget);
      const args = { schema: this.schema, document, operationName, variableValues: variables, contextValue: context };
      const source = await createSourceEventStream(args);
      return Symbol.asyncIterator in source
        ? this.stream(source as AsyncIterable<Event[]>, prepared, variables ?? {}, context, atOnce)
        : this.finish(source);
    } catch (error) {
      return this.finish({ errors: [asGraphQLError(error)] });
    }
  }

  /**
   * Executes as many of a page's events together as the limits of one reply allow, each time with fresh loaders.
   * An error that ends the stream is its last result.
   */
  private async *stream(
    pages: AsyncIterable<Event[]>,
    operation: Operation,
    variables: Variables,
    context: Context,
    atOnce: number,
  ): Results {
    const signal = context.signal();
    const resultsOf = this.shared.join(operation.shapeOf(variables), context.caller.key, async (events) => {
      const fresh = context.afresh();
      const results = await Promise.all(events.map(async (event) => operation.execute(fresh, variables, event)));
      const outage = results.flatMap((result) => result.errors ?? []).find(isUnavailable);
      if (outage?.originalError) throw outage.originalError;
      if (fresh.budget.exhausted && events.length > 1) throw new TooManyAtOnce();
      return results.map((result) => jsonText(this.finish(result, fresh.budget)));
    });
    try {
      for await (const page of pages) {
        for (let from = 0, size = atOnce; from < page.length && !signal.aborted;) {
          const events = page.slice(from, from + size);
          try {
            yield untilAborted(await patiently(() => resultsOf(events), signal), signal);
            from += events.length;
          } catch (error) {
            if (!(error instanceof TooManyAtOnce)) throw error;
            size = Math.ceil(events.length / 2);
          }
        }
      }
      if (signal.reason instanceof Refusal) throw signal.reason;
    } catch (error) {
      yield [jsonText(this.finish({ errors: [asGraphQLError(error)] }))];
    }
  }
}

/** A slow reader may still be in the middle of these when it leaves, or when its key is revoked. */
function* untilAborted(results: string[], signal: AbortSignal): Iterable<string> {
  for (const result of results) if (!signal.aborted) yield result;
}
