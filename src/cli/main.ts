#!/usr/bin/env node
import { messageOf } from "../worker/client/request-error";
import { createProgram } from "./program";
import { complain } from "./text/terminal";

// A reader that leaves, as `head` does, is no fault. A command with a listener of its own decides for itself.
process.stdout.on("error", (error: NodeJS.ErrnoException) => {
  if (error.code === "EPIPE" || process.stdout.listenerCount("error") > 1) return;
  complain(`Cannot write the output: ${error.message}`);
  process.exit();
});
process.stderr.on("error", () => undefined);

createProgram()
  .parseAsync()
  .catch((error: unknown) => complain(messageOf(error)));
