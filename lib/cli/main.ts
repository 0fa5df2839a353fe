import { EXIT, GatehouseError } from "../errors.ts";
import { optimiseAfterStartUp } from "../system/runtime_hints.ts";
import { complain } from "./front/complain.ts";
import { runProgram } from "./program.ts";

/** Runs one command line and sets the exit code. Whatever goes wrong, the person sees a message and no stack trace. */
export async function main(args: string[]): Promise<void> {
  process.on("uncaughtException", (error) => {
    fail(error);
    process.exit();
  });
  optimiseAfterStartUp();
  await runProgram(args).catch(fail);
}

function fail(error: unknown): void {
  process.exitCode = error instanceof GatehouseError ? error.exitCode : EXIT.failed;
  complain(error);
}
