import { type PageOptions, RunPage } from "./run/page.ts";
import { ListPage } from "./run_list.ts";
import type { RunHandle, RunList } from "./status/run_handle.ts";
import { Display } from "./terminal/display.ts";
import { type Terminal, Tty } from "./terminal/terminal.ts";

/**
 * Shows a run on the full screen. Resolves, with the terminal restored, when the person leaves, the connection drops
 * or, with `leaveWhenFinished`, the run comes to its end.
 */
export function showRun(
  handle: RunHandle,
  options: { ascii: boolean } & PageOptions,
  terminal: Terminal = new Tty(),
): Promise<void> {
  const display = new Display(terminal, options.ascii);
  return display.hold(() => new RunPage(display, handle, options).show());
}

/** Shows the list of runs until the person quits. Leaving a run that was opened from it comes back to it. */
export function showRuns(list: RunList, options: { ascii: boolean }, terminal: Terminal = new Tty()): Promise<void> {
  const display = new Display(terminal, options.ascii);
  const page = new ListPage(display, list);
  return display.hold(async () => {
    for (let handle = await page.choose(); handle; handle = await page.choose()) {
      await new RunPage(display, handle, { leaveWhenFinished: false }).show();
    }
  });
}
