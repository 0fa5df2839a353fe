import assert from "node:assert/strict";
import { atDelivery } from "../support/delivery.ts";
import { inTmux, tmuxScenario } from "../ui/support/tmux.ts";

const HOOK = '#!/bin/sh\ngrep -q "^feat: " "$1" || { echo "start with feat:"; exit 1; }\n';
/** Keeps what it was shown, and puts "feat: " before the subject if the hook has asked for that, else "Now ". */
const EDITOR = `#!/bin/sh
cp "$1" "$OUT/draft"; word=Now; ! grep -q "^# start with feat:" "$1" || word=feat:
sed "1s/^/$word /" "$OUT/draft" > "$1"\n`;

function withHookAndEditor(scene) {
  scene.write({ ".git/hooks/commit-msg": HOOK });
  scene.write({ editor: EDITOR }, scene.bin);
  scene.env.EDITOR = "editor";
}

tmuxScenario(
  "the screen shows a branch moving, updates with u, and edits a message with m or when refused",
  async (scene) => {
    await atDelivery(scene, "good; echo both > README.md");
    withHookAndEditor(scene);
    await inTmux(scene, async (terminal) => {
      await terminal.run("gatehouse attach");
      await terminal.shows("Commit: a goal → main");
      scene.commit({ "README.md": "theirs\n" }, "feat: theirs");
      await terminal.shows("The work conflicts with main in README.md");
      await terminal.step(["u", "y"], "main was merged into the run");
      await terminal.step(["m"], "Commit: Now a goal → main");
      await terminal.step(["1", "y"], "Commit: feat: Now a goal → main");
      scene.commit({ "later.txt": "later" }, "feat: later");
      await terminal.shows("main has moved, and the work merges with it cleanly");
      await terminal.step(["1"], "no worse on main");
      await terminal.step(["y"], "Merged into main");
    }, { columns: 100, rows: 30 });
    assert.equal(scene.git("log", "-3", "--format=%s"), "feat: Now a goal\nfeat: later\nfeat: theirs");
  },
);

tmuxScenario(
  "in plain output a refused message opens the editor, and Approve then goes where it went before",
  async (scene) => {
    await atDelivery(scene);
    withHookAndEditor(scene);
    await inTmux(scene, async (terminal) => {
      await terminal.run("gatehouse approve --plain --branch fix");
      await terminal.shows("Commit: feat: a goal → fix", "Choose 1-4");
      terminal.enter("1");
      await terminal.shows("Commit this work to the new branch fix?");
      terminal.enter("y");
      await terminal.shows("Committed to fix");
    }, { rows: 40 });
    assert.match(scene.git("log", "-1", "--format=%B", "fix"), /^feat: a goal\n\nGatehouse-Run: \S+$/);
    assert.match(scene.git("log", "-1", "--format=%s", "main"), /Add files/);
  },
);
