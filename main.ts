import { RELAY_COMMAND } from "./lib/system/own_program.ts";

const args = process.argv.slice(2);
if (args[0] === RELAY_COMMAND) await (await import("./lib/system/sandbox/relay.ts")).relay(args.slice(1));
else await (await import("./lib/cli/main.ts")).main(args);
