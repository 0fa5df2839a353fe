// Records fixtures/reports from the runners that `make test` does not install. It needs pytest, Node and
// `make .tools/runners/installed`.
import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { RUNNERS, runSuite, shell, SITUATIONS } from "../tests/seal/runners.ts";
import { ROOT } from "../tests/support/scene.ts";

for (const [name, runner] of Object.entries(RUNNERS)) {
  if (!("version" in runner)) continue;
  const { status, stdout, stderr } = shell(runner.version, ROOT);
  if (status !== 0) throw new Error(`${runner.version}: ${stderr}`);
  const runs = Object.fromEntries(SITUATIONS.map((situation) => [situation, runSuite(runner, situation)]));
  const recording = { version: (stdout + stderr).trim(), ...runs };
  writeFileSync(join(ROOT, `fixtures/reports/${name}.json`), JSON.stringify(recording, null, 2) + "\n");
}
