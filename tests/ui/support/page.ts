import { setImmediate } from "node:timers";
import { RunPage } from "../../../lib/ui/run/page.ts";

/** A run's page without a terminal. `press` resolves when whatever the key opens has been read. */
export function pageOf(run, size) {
  const display = { size: () => size, theme: { ascii: false }, act: (change) => change(), leave() {} };
  const page = new RunPage(display, run, { leaveWhenFinished: false });
  page.poll();
  return {
    view: (at = size) => page.view(at),
    async press(key) {
      page.press({ deliberate: true, ...key });
      do await new Promise(setImmediate); while (page.isHoldingKeys);
    },
  };
}
