import { describeError, EXIT, GatehouseError } from "../errors.ts";
import { sanitize } from "../text/sanitize.ts";
import { buildProgram } from "./program.ts";

/** Runs one command line and sets the exit code. Whatever goes wrong, the person sees a message and no stack trace. */
export async function main(args: string[]): Promise<void> {
  try {
    await buildProgram().parseAsync(args, { from: "user" });
  } catch (error) {
    process.stderr.write(`gatehouse: ${sanitize(describeError(error))}\n`);
    process.exitCode = error instanceof GatehouseError ? error.exitCode : EXIT.failed;
  }
}
