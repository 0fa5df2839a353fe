import { withOutlook } from "../../engine/delivery/outlook.ts";
import { EXIT } from "../../errors.ts";
import { detectTheme } from "../../ui/lines/theme.ts";
import { renderStatus } from "../../ui/plain/summary.ts";
import { archiveLines, exhibitLines } from "../front/evidence.ts";
import type { RunOptions } from "../front/options.ts";
import { print } from "../front/output.ts";
import { selectedStatus } from "../front/select.ts";

/** `gatehouse status`. */
export async function statusCommand(options: RunOptions): Promise<number> {
  const status = await withOutlook(await selectedStatus(options));
  const theme = detectTheme(options);
  if (options.json) print([JSON.stringify(status, null, 2)]);
  else print([...renderStatus(status, theme), ...await exhibitLines(status, theme), ...archiveLines(status)]);
  return EXIT.ok;
}
