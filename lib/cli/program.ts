import { Command } from "commander";

/** The command tree. */
export function buildProgram(): Command {
  return new Command("gatehouse");
}
