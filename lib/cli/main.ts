import manifest from "../../deno.json" with { type: "json" };
import { describeError, EXIT, GatehouseError } from "../errors.ts";

/** Runs one command line and sets the exit code. Whatever goes wrong, the person sees a message and no stack trace. */
export async function main(args: string[]): Promise<void> {
  if (args.length === 1 && args[0] === "--version") return console.log(manifest.version);
  process.on("uncaughtException", (error) => void complain(error).then(() => process.exit()));
  try {
    const { runProgram } = await import("./program.ts");
    await runProgram(args, manifest.version);
  } catch (error) {
    await complain(error);
  }
}

async function complain(error: unknown): Promise<void> {
  process.exitCode = error instanceof GatehouseError ? error.exitCode : EXIT.failed;
  const { sanitize } = await import("../text/sanitize.ts");
  console.error("%s", `gatehouse: ${sanitize(describeError(error))}`);
}
