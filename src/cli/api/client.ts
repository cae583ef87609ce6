import { jsonText, parseJson } from "../../rules/values/json";
import { type Client, type ClientOptions, createClientWith } from "../../worker/client/client";

/** The SDK's client gives a long number as text. This one keeps it a number, so that it is printed as it was stored. */
export const createExactClient = (options: ClientOptions): Client =>
  createClientWith(options, { parse: parseJson, stringify: jsonText });
