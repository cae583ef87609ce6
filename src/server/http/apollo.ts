import { ApolloServer, HeaderMap, type ApolloServerPlugin } from "@apollo/server";
import {
  ApolloServerPluginCacheControlDisabled,
  ApolloServerPluginInlineTraceDisabled,
  ApolloServerPluginLandingPageDisabled,
  ApolloServerPluginSchemaReportingDisabled,
  ApolloServerPluginUsageReportingDisabled,
} from "@apollo/server/plugin/disabled";
import { InMemoryLRUCache } from "@apollo/utils.keyvaluecache";
import { GraphQLError, OperationTypeNode, type DocumentNode } from "graphql";
import type { Logger } from "pino";
import type { Context } from "../../graphql/context/context";
import { asGraphQLError, httpStatusOf } from "../../graphql/execution/errors";
import type { Pipeline } from "../../graphql/execution/pipeline";
import { jsonText, parseJson } from "../../rules/values/json";
import { LIMITS } from "../../rules/limits/limits";
import { badInput, Refusal } from "../../rules/input/refusal";

function withStatus(error: unknown): GraphQLError {
  if (!(error instanceof Refusal)) return asGraphQLError(error);
  return new GraphQLError(error.message, {
    originalError: error,
    extensions: { http: { status: httpStatusOf(error) } },
  });
}

/** Apollo parses and validates. The pipeline admits and executes, as it does on every other transport. */
function stagesOf(pipeline: Pipeline): ApolloServerPlugin<Context> {
  return {
    requestDidStart: () =>
      Promise.resolve({
        async didResolveOperation({ contextValue, document, operation, request }) {
          // Apollo has read the variables of a GET with JSON.parse, which rounds.
          const inUrl = request.http?.method === "GET" && new URLSearchParams(request.http.search).get("variables");
          if (inUrl) request.variables = parseJson(inUrl) as typeof request.variables;
          try {
            if (operation?.operation === OperationTypeNode.SUBSCRIPTION) {
              throw badInput(
                "query",
                "a subscription needs a stream. Use graphql-ws, or send Accept: text/event-stream.",
              );
            }
            if (operation) await pipeline.admit(contextValue, document, operation, request.variables ?? {});
          } catch (error) {
            throw withStatus(error);
          }
        },
        async responseForOperation({ contextValue, document, operation, request }) {
          if (!operation) return null;
          const result = await pipeline
            .operationFor(document, operation)
            .execute(contextValue, request.variables ?? {});
          const singleResult = pipeline.finish(result, contextValue.budget);
          // A result with no data is the refusal of a variable.
          const status = "data" in singleResult ? undefined : 400;
          return { http: { status, headers: new HeaderMap() }, body: { kind: "single", singleResult } };
        },
        didEncounterErrors({ errors }) {
          (errors as GraphQLError[]).splice(LIMITS.replyErrors);
          return Promise.resolve();
        },
      }),
  };
}

export async function startApollo(pipeline: Pipeline, logger: Logger): Promise<ApolloServer<Context>> {
  const apollo = new ApolloServer<Context>({
    schema: pipeline.schema,
    logger,
    formatError: (_formatted, error) => pipeline.mask(error),
    stringifyResult: (result) => `${jsonText(result)}\n`,
    introspection: true,
    includeStacktraceInErrorResponses: false,
    persistedQueries: false,
    stopOnTerminationSignals: false,
    // A key travels in a header, never in a cookie, so another site's page has no authority to borrow.
    csrfPrevention: false,
    documentStore: new InMemoryLRUCache<DocumentNode>({
      maxSize: 300_000,
      sizeCalculation: (document) => (document.loc?.end ?? 0) + 100,
    }),
    plugins: [
      stagesOf(pipeline),
      ApolloServerPluginCacheControlDisabled(),
      ApolloServerPluginInlineTraceDisabled(),
      ApolloServerPluginLandingPageDisabled(),
      ApolloServerPluginSchemaReportingDisabled(),
      ApolloServerPluginUsageReportingDisabled(),
    ],
  });
  await apollo.start();
  return apollo;
}
