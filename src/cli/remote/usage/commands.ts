import type { Command } from "commander";
import { controlCommands } from "./control";
import { keysCommand } from "./keys";
import { lookCommands } from "./look";
import { startCommands } from "./start";

/** The commands that look at a gateway, or act on it. */
export const remoteCommands = (): Command[] => [
  ...lookCommands(),
  ...startCommands(),
  ...controlCommands(),
  keysCommand(),
];
