import { GraphQLError, isValueNode, Kind, type GraphQLFormattedError, type ValueNode } from "graphql";
import { cutText, Refusal } from "../../rules";

export function asGraphQLError(error: unknown): GraphQLError {
  if (error instanceof GraphQLError) return error;
  const originalError = error instanceof Error ? error : new Error(String(error));
  return new GraphQLError(originalError.message, { originalError });
}

function causeOf(error: Error): Error {
  return error instanceof GraphQLError && error.originalError ? causeOf(error.originalError) : error;
}

const NULL_INSIDE = " A variable in it is null, where null is not allowed.";

/** A variable that has a default may stand in a non-null place. If it is null, graphql-js finds out only at that field. */
function argumentAtFault(cause: Error): ValueNode | undefined {
  return cause instanceof GraphQLError ? cause.nodes?.find(isValueNode) : undefined;
}

/**
 * The one form in which an error leaves the gateway, on every transport. A refusal keeps its message. So does an
 * error in the request itself: one with no path, or about an argument. Anything else is a fault of ours, and goes only to the log.
 */
export function maskError(thrown: unknown, onFault: (error: Error) => void): GraphQLFormattedError {
  const error = asGraphQLError(thrown);
  const cause = causeOf(error);
  const { locations, path } = error;
  const shown = (message: string, extensions: Record<string, unknown>) => ({
    message,
    ...(locations && { locations }),
    ...(path && { path }),
    extensions,
  });
  if (cause instanceof Refusal) {
    if (cause.cause) onFault(cause);
    return shown(cause.message, { code: cause.code, ...(cause.field !== undefined && { field: cause.field }) });
  }
  const argument = path && argumentAtFault(cause);
  if (argument || (!path && (cause instanceof GraphQLError || locations))) {
    // Such a message may quote the whole value at fault, and gives the cause after it.
    const message = error.message + (argument && argument.kind !== Kind.VARIABLE ? NULL_INSIDE : "");
    return shown(message.length > 1000 ? `${cutText(message, 300)} … ${message.slice(-500).toWellFormed()}` : message, {
      code: "BAD_USER_INPUT",
    });
  }
  onFault(cause);
  return shown("The gateway failed unexpectedly. Its log has the details.", { code: "INTERNAL_SERVER_ERROR" });
}
