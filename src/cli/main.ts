#!/usr/bin/env node
import type { Command } from "commander";
import { messageOf } from "../worker/client/request-error";
import { remoteCommands } from "./remote/usage/commands";
import { rootCommand } from "./root";
import { complain } from "./text/terminal";

// A reader that leaves, as `head` does, is no fault. A command with a listener of its own decides for itself.
process.stdout.on("error", (error: NodeJS.ErrnoException) => {
  if (error.code === "EPIPE" || process.stdout.listenerCount("error") > 1) return;
  complain(`Cannot write the output: ${error.message}`);
  process.exit();
});
process.stderr.on("error", () => undefined);

/** The other commands take their options from the gateway's settings, which would double a remote one's start. */
async function programFor(name: string | undefined): Promise<Command> {
  const remote = remoteCommands().find((command) => command.name() === name);
  return remote ? rootCommand().addCommand(remote) : (await import("./program.js")).createProgram();
}

programFor(process.argv[2])
  .then((program) => program.parseAsync())
  .catch((error: unknown) => complain(messageOf(error)));
