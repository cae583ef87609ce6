import { z } from "zod";
import {
  byName,
  code,
  data,
  duration,
  flag,
  mapping,
  name,
  oneOf,
  oneOrMore,
  optional,
  text,
  whole,
  zone,
} from "./values";

const shell = mapping({
  command: code.describe("What the shell runs. ${NAME} here is the shell's own."),
  cwd: optional(text, "The folder to run in, from this file's. ~ is the user's home."),
  env: optional(byName(text), "More variables for the command."),
  stdin: optional(text, "Its standard input. Default: the task, as JSON."),
  interpreter: optional(text, "The shell. Default: /bin/sh."),
  user: optional(text, "Whom to run it as. The worker must be root, or that user."),
  killAfter: optional(duration, "How long a stopped command has between SIGTERM and SIGKILL. Default: 5s."),
});

const http = mapping({
  url: text.describe("An http or https URL."),
  method: optional(oneOf(["GET", "HEAD", "POST", "PUT", "PATCH", "DELETE", "OPTIONS"]), "Default: POST."),
  headers: optional(byName(text), "More headers."),
  body: optional(data, "A fixed body: text, or anything else as JSON."),
  send: optional(oneOf(["PAYLOAD", "TASK", "NOTHING"]), "What goes as the body, if none is fixed. Default: PAYLOAD."),
  success: optional(oneOrMore(whole(200, 599)), "The statuses that are a success. Default: 200 to 299."),
});

const sql = mapping({
  connection: text.describe("The name of one of the connections."),
  statements: optional(oneOrMore(code), "Run in one transaction. :dt, :end, :payload and :message are bound."),
  transaction: optional(flag, "False commits each statement by itself, as VACUUM needs. Default: true."),
  select: optional(code, "A query, whose rows go into a table or to a topic."),
  into: optional(
    mapping({
      connection: text.describe("The name of another of the connections."),
      table: text.describe("Its columns are matched to the query's by name."),
      key: optional(oneOrMore(text), "The columns of a unique key. A row that is there already is updated."),
      before: optional(oneOrMore(code), "Statements to run there first, in the same transaction."),
      after: optional(oneOrMore(code), "Statements to run there last, in the same transaction."),
    }),
    "The table that the rows are copied to.",
  ),
  publish: optional(name, "The topic that gets a message for each row."),
});

const script = mapping({
  file: text.describe("A JavaScript file, from this file's folder."),
  export: optional(text, "The name of its function. Default: the default export."),
});

/** A mapping that may be written as the text of its first key. */
function orJust<Shape extends z.ZodRawShape>(key: keyof Shape & string, full: z.ZodObject<Shape, z.core.$strict>) {
  return z.union([full, code.transform((value) => ({ [key]: value }) as z.output<typeof full>)]);
}

export const HANDLER_KINDS = {
  shell: optional(orJust("command", shell), "Runs a command. The exit code decides."),
  http: optional(orJust("url", http), "Sends a request. The status decides."),
  sql: optional(sql, "Runs statements, or copies a query's rows."),
  module: optional(orJust("file", script), "Calls a function that a JavaScript file exports."),
};

export const HANDLER = mapping(HANDLER_KINDS);
export type HandlerSettings = z.output<typeof HANDLER>;

export const CONNECTION = orJust(
  "url",
  mapping({
    url: text.describe("mysql://user:password@host/database, or sqlite:FILE from this file's folder."),
    timezone: optional(zone, "The zone in which the database keeps its times. Default: UTC."),
  }),
);
