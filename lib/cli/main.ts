import manifest from "../../deno.json" with { type: "json" };
import { EXIT, GatehouseError } from "../errors.ts";
import { helpAskedFor } from "./usage/help.ts";
import { COMMANDS } from "./usage/tree.ts";

/** Commands that a person waits for. Given alone they leave nothing to parse, so the parser is not loaded. */
const AWAITED = ["status", "attach", "runs"];

/** Runs one command line and sets the exit code. Whatever goes wrong, the person sees a message and no stack trace. */
export async function main(args: string[]): Promise<void> {
  if (args.length === 1 && args[0] === "--version") return console.log(manifest.version);
  const help = helpAskedFor(args);
  if (help !== null) return console.log("%s", help);
  process.on("uncaughtException", (error) => void fail(error).then(() => process.exit()));
  try {
    const bare = args.length === 1 && AWAITED.includes(args[0]) && COMMANDS.find(({ usage }) => usage === args[0]);
    if (bare) return void (process.exitCode = await bare.action([], {} as never));
    const { runProgram } = await import("./program.ts");
    await runProgram(args, manifest.version);
  } catch (error) {
    await fail(error);
  }
}

async function fail(error: unknown): Promise<void> {
  process.exitCode = error instanceof GatehouseError ? error.exitCode : EXIT.failed;
  (await import("./front/complain.ts")).complain(error);
}
