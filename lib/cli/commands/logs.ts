import { basename } from "node:path";
import { EXIT } from "../../errors.ts";
import { lockFolder } from "../../store/folders.ts";
import { JournalReader } from "../../store/journal.ts";
import { lockHolder } from "../../system/lock.ts";
import { detectTheme } from "../../ui/lines/theme.ts";
import { Narrator } from "../../ui/plain/narrate.ts";
import type { RunOptions } from "../front/options.ts";
import { jsonLine, outputClosed, print } from "../front/output.ts";
import { selectRun } from "../front/select.ts";

const POLL_MS = 100;

type LogOptions = RunOptions & { follow?: boolean };

/** `gatehouse logs`. */
export async function logsCommand(options: LogOptions): Promise<number> {
  await printJournal(await selectRun(options), options);
  return EXIT.ok;
}

/** Prints a run's journal; with `follow`, for as long as an engine works on the run. */
export async function printJournal(runDir: string, options: LogOptions): Promise<void> {
  const id = basename(runDir);
  const reader = new JournalReader(runDir);
  const narrator = new Narrator(detectTheme(options));
  while (!outputClosed()) {
    // Asked before reading, so that the engine's last events are not missed.
    const atWork = options.follow === true && lockHolder(lockFolder(runDir)) !== null;
    const events = reader.read();
    if (events.length === 0 && !atWork) return;
    print(events.flatMap((event) => options.json ? [jsonLine(event, id)] : narrator.lines(event)));
    await new Promise((resolve) => setTimeout(resolve, events.length === 0 ? POLL_MS : 0));
  }
}
