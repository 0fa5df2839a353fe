import { LANDLOCK_COMMAND, RELAY_COMMAND } from "./lib/system/programs.ts";

// The sandbox's two helpers are given another program's command line, which is not Gatehouse's to parse.
const args = process.argv.slice(2);
if (args[0] === RELAY_COMMAND) await (await import("./lib/system/sandbox/relay.ts")).relay(args.slice(1));
else if (args[0] === LANDLOCK_COMMAND) (await import("./lib/system/sandbox/landlock.ts")).enterLandlock(args.slice(1));
else await (await import("./lib/cli/main.ts")).main(args);
