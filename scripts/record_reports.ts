// Records fixtures/reports from the real test runners: all of them, or those named as arguments. `go@1.26` records
// the `go` on PATH beside the usual one. It needs `make .tools/runners/installed`, Node, cargo-nextest, and Debian's
// python3-pytest-xdist, tox, golang-go, cargo, ruby-rspec, phpunit, cmake, g++, gradle, maven, junit4, libsurefire-java
// and libmaven-{compiler,resources}-plugin-java.
import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { RECORDINGS, runSuite, shell } from "../tests/evidence/support/recordings.ts";
import { SITUATIONS, SUITES } from "../tests/evidence/support/suites.ts";
import { ROOT } from "../tests/support/scene.ts";

for (const name of Deno.args.length > 0 ? Deno.args : Object.keys(SUITES)) {
  const suite = SUITES[name.split("@")[0]];
  if (!suite.version) continue;
  const { status, stdout, stderr } = shell(suite.version, ROOT);
  if (status !== 0) throw new Error(`${suite.version}: ${stderr}`);
  const record = (command) => Object.fromEntries(SITUATIONS.map((each) => [each, runSuite(suite, command, each)]));
  const runs = Object.fromEntries(Object.entries(suite.commands).map(([style, command]) => [style, record(command)]));
  const version = (stdout + stderr).trim().split("\n")[0];
  writeFileSync(join(RECORDINGS, `${name}.json`), JSON.stringify({ version, runs }, null, 2) + "\n");
}
