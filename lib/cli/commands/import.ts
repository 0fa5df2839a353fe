import { resolve } from "node:path";
import type { Settings } from "../../config/settings.ts";
import { importRun } from "../../engine/transfer/import.ts";
import type { ListedCommand } from "../../engine/transfer/inspect.ts";
import { EXIT } from "../../errors.ts";
import { oneLine, sanitize } from "../../text/sanitize.ts";
import { detectTheme } from "../../ui/lines/theme.ts";
import { renderOutcome } from "../../ui/plain/summary.ts";
import type { GlobalOptions } from "../front/options.ts";
import { print } from "../front/output.ts";
import { refuseInsideRun } from "../front/select.ts";

/** `gatehouse import`. */
export async function importCommand(name: string, options: GlobalOptions): Promise<number> {
  refuseInsideRun();
  const config = options.config && resolve(options.config);
  const { status, commands, settings } = await importRun(resolve(name), process.cwd(), config);
  print([
    `Imported run ${status.run_id}, for ${status.repository.branch}: ${oneLine(status.goal, 200)}`,
    "Nothing has been run. When the run goes on, its prompts go to your agents.",
    ...section("It can also run these commands, which came with the file:", commands),
    ...section("Your own configuration adds:", ownCommands(settings)),
    "",
    ...renderOutcome(status, detectTheme(options)),
  ]);
  return EXIT.ok;
}

function ownCommands({ workspace: { setup, test, teardown }, delivery, notify }: Settings): ListedCommand[] {
  return Object.entries({ setup, test, teardown, "delivery.then": delivery?.then, notify: notify?.join(" ") })
    .flatMap(([owner, command]) => command === undefined ? [] : { owner, command });
}

function section(title: string, commands: ListedCommand[]): string[] {
  const lines = commands.map(({ owner, command }) => `  ${oneLine(owner)}: ${inFull(command)}`);
  return lines.length === 0 ? [] : ["", title, ...new Set(lines)];
}

/** The shell would run what a control sequence hides from the terminal, so such characters are spelt out. */
function inFull(command: string): string {
  const spelt = command.trim().replace(
    /[^\P{C}\n\t]/gu,
    (character) => `\\u{${character.codePointAt(0)?.toString(16)}}`,
  );
  return sanitize(spelt).replaceAll("\n", "\n    ");
}
