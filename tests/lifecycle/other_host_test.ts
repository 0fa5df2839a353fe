import assert from "node:assert/strict";
import { readdirSync, readlinkSync, statSync, symlinkSync, utimesSync } from "node:fs";
import { join } from "node:path";
import { lockFolder } from "../../lib/store/folders.ts";
import { scenario, until } from "../support/scene.ts";
import { given, turns } from "../support/scripted.ts";

const LONG_AGO = new Date(Date.now() - 3_600_000);

/** Gives the lock to a process on the host "other", as that would take it. */
function takeElsewhere(folder) {
  const number = Math.max(...readdirSync(folder).map(Number));
  const [, inode] = readlinkSync(join(folder, `${number}`)).split(" ");
  symlinkSync(`1:1:another-boot ${inode} other/machine/`, join(folder, `${number + 1}`));
}

scenario("a run on another host is left alone until that host falls silent", async (scene) => {
  given(scene, '[ -e "$OUT/hanging" ] || hang; good');
  const engine = scene.start(["run", "a goal"]);
  await until(() => scene.exists("hanging", scene.out));
  const folder = lockFolder((await scene.state()).run_dir);

  // An engine keeps its lease fresh, and ends by itself if it finds that it has lost it.
  utimesSync(folder, LONG_AGO, LONG_AGO);
  await until(() => statSync(folder).mtimeMs > Date.now() - 60_000);
  takeElsewhere(folder);
  assert.equal((await scene.state()).status, "running");
  for (const command of ["resume", "stop"]) {
    assert.match((await scene.exits(2, [command])).stderr, /is running on other\b[^]*within 3 minutes/);
  }
  assert.match((await engine.done).stderr, /another host took over/);
  assert.equal(turns(scene).length, 1);

  utimesSync(folder, LONG_AGO, LONG_AGO);
  assert.equal((await scene.state()).status, "interrupted");
  await scene.exits(3, ["resume"]);
});
