import type { Command } from "commander";
import { controlCommands } from "./usage/control";
import { keysCommand } from "./usage/keys";
import { lookCommands } from "./usage/look";
import { startCommands } from "./usage/start";

/** The commands that look at a gateway, or act on it. */
export const remoteCommands = (): Command[] => [
  ...lookCommands(),
  ...startCommands(),
  ...controlCommands(),
  keysCommand(),
];
