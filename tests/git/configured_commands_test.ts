import assert from "node:assert/strict";
import { existsSync, rmSync, symlinkSync } from "node:fs";
import { join } from "node:path";
import { start } from "../support/delivery.ts";
import { ROOT, scenario } from "../support/scene.ts";
import { given } from "../support/scripted.ts";

/** A git that reads hooks from its configuration. `.ci/run` installs it where it can. */
const NEW_GIT = process.env.NEW_GIT ?? join(ROOT, ".tools/git/bin/git");

scenario("hooks in git's configuration wait for Delivery, and then get a set-up checkout", async (scene) => {
  rmSync(join(scene.bin, "git"));
  symlinkSync(NEW_GIT, join(scene.bin, "git"));
  scene.commit({ ".gitignore": "installed\n" });
  given(scene, "good", { workspace: { setup: "touch installed" } });
  for (const event of ["post-index-change", "reference-transaction", "post-checkout"]) {
    scene.git("config", "--add", "hook.any.event", event);
  }
  scene.git("config", "hook.any.command", 'touch "$OUT/early"; true');
  scene.git("config", "hook.lint.event", "pre-commit");
  scene.git("config", "hook.lint.command", 'test -e installed && touch "$OUT/linted"');
  await start(scene);
  await scene.exits(0, ["diff"]);
  assert.deepEqual([scene.exists("early", scene.out), scene.exists("linted", scene.out)], [false, false]);
  await scene.exits(0, ["approve", "--merge"]);
  assert.ok(scene.exists("linted", scene.out));
}, { ignore: !existsSync(NEW_GIT) });

scenario("filters, merge drivers, textconv and fsmonitor never run the agent's version of a script", async (scene) => {
  const scripts = { "clean.sh": "tr a-z A-Z\n", "merge.sh": 'cat "$2" >> "$1"\n', "other.sh": "exit 1\n" };
  scene.commit({ ...scripts, "log.txt": "base\n", ".gitattributes": "*.up filter=up diff=up\nlog.txt merge=both\n" });
  const edits = Object.keys(scripts).map((name) => `put ${name} 'touch "$OUT/escaped"'`).join("; ");
  given(scene, `good; put new.up data; put log.txt 'ours\\n'; ${edits}`);
  scene.git("config", "filter.up.clean", 'sh "$(git rev-parse --show-toplevel)/clean.sh"');
  scene.git("config", "merge.both.driver", 'sh merge.sh "%A" %B');
  scene.git("config", "diff.up.textconv", "sh other.sh");
  scene.git("config", "diff.external", "sh other.sh");
  scene.git("config", "core.fsmonitor", "sh other.sh");
  await start(scene);
  await scene.exits(0, ["diff"]);
  scene.commit({ "log.txt": "theirs\n" });
  await scene.exits(3, ["update"]);
  const { head } = await scene.state();
  assert.ok(!scene.exists("escaped", scene.out));
  assert.equal(scene.git("cat-file", "blob", `${head}:new.up`), "DATA");
  assert.equal(scene.git("cat-file", "blob", `${head}:log.txt`), "ours\ntheirs");
});
