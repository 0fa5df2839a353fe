import assert from "node:assert/strict";
import { readdirSync } from "node:fs";
import { RUNTIMES, scenario } from "../support/scene.ts";

for (const [runtime, program] of RUNTIMES) {
  scenario(
    `under ${runtime}, the demo repairs, finds a bug, hardens and merges, and touches nothing else`,
    async (scene) => {
      scene.program = program;
      scene.write(
        { ".config/gatehouse/config.yaml": "broken: [", ".gitconfig": "[commit]\ngpgSign = true\n" },
        scene.home,
      );
      const { stdout } = await scene.exits(0, ["demo"], { env: { TMPDIR: scene.out } });
      assert.match(stdout, /agent is scripted.*\n.*\n.*answers its own checkpoints/);
      assert.match(stdout, /cut off \(length\) · 1 of 1 artifact fresh · 2 findings · repair 1\/2/);
      assert.deepEqual(stdout.match(/(?<=CHECKPOINT )\d/g), ["1", "2", "3", "4", "5"]);
      assert.match(stdout, /fail: doubles_quote[^]*gap 20% before, 0% after 1 cycle[^]*"ask for 3"" nails"/);
      assert.deepEqual([readdirSync(scene.out), scene.exists("state", scene.dir)], [[], false]);
      assert.deepEqual([scene.git("status", "--porcelain"), scene.git("rev-list", "--all", "--count")], ["", "1"]);
    },
  );
}
