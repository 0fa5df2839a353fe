import { basename, resolve } from "node:path";
import { claimRun } from "../../engine/lifecycle/claim.ts";
import { checkTarget, exportRun } from "../../engine/transfer/export.ts";
import { EXIT } from "../../errors.ts";
import { listSome } from "../../text/format.ts";
import { warn } from "../../text/warnings.ts";
import type { RunOptions } from "../front/options.ts";
import { print } from "../front/output.ts";
import { refuseInsideRun, selectRun } from "../front/select.ts";

/** `gatehouse export`. An agent may not use it, since the file holds the sealed tests. */
export async function exportCommand(name: string, options: RunOptions): Promise<number> {
  refuseInsideRun();
  const file = resolve(name);
  checkTarget(file);
  // The keys to leave out are known only from the settings as they are now.
  const run = await claimRun(await selectRun(options), { advancing: true, config: options.config });
  const ignored = await exportRun(run, file).finally(() => run.close());
  const { run_id, repository: { root, base } } = run.state;
  if (ignored.length > 0) warn(`git ignores these files of the run, so they stay behind: ${listSome(ignored, 8)}`);
  if (file.startsWith(`${root}/`)) {
    warn(`${name} is in your checkout, where agents can read it and any sealed tests in it. Move it elsewhere.`);
  }
  print([
    `Exported run ${run_id} to ${file}`,
    `In a clone that has commit ${base.slice(0, 10)}, go on with: gatehouse import ${basename(file)}`,
    `The run is still here too. When you no longer need it: gatehouse clean ${run_id}`,
  ]);
  return EXIT.ok;
}
