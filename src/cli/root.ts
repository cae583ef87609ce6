import { Command } from "commander";
import { VERSION } from "../server/version";

/** The program, before it has any command. */
export const rootCommand = (): Command =>
  new Command("tickgate")
    .description("A job scheduler whose whole surface is one GraphQL API")
    .version(VERSION)
    .addHelpText("after", "\nRun `tickgate COMMAND --help` for a command's options.");
