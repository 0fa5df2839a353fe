import assert from "node:assert/strict";
import { join } from "node:path";
import { until } from "../../support/scene.ts";
import { numbered } from "../support/changes.ts";
import { inTmux, tmuxScenario } from "../support/tmux.ts";

/** Changes three files, answers a question, and on a Modify acts on the comment about the limit only. */
const AGENT = `#!/bin/sh
cat > "$OUT/prompt-$GATEHOUSE_REASON"
case $GATEHOUSE_REASON in
  start)
    sed -e 's/value5 = 5/limit = 100/' -e 's/value40 = 40/debug = true/' src/limit.ts > next && mv next src/limit.ts
    echo 'export const route = "/v2";' > src/router.ts
    echo 'It has a limit.' >> README.md ;;
  ask) echo 'Because the plan allows 100.' ;;
  modify) sed 's/limit = 100/limit = config.limit/' src/limit.ts > next && mv next src/limit.ts ;;
esac
`;

/** Starts a run of one phase that waits at Delivery. Its check, and its tests, wait while \`$OUT/hold\` exists. */
async function atDelivery(scene) {
  scene.allow("sed", "mv");
  scene.write({ "agent.sh": AGENT }, scene.out);
  const hold = 'while [ -e "$OUT/hold" ]; do sleep 0.05; done';
  const config = {
    agents: { default: { kind: "command", command: ["sh", join(scene.out, "agent.sh")] } },
    workspace: { test: 'echo "testing in $GATEHOUSE_RUN"; grep -q limit src/limit.ts' },
    phases: [{ id: "work", name: "Work", prompt: "{{goal}}", checks: [hold], checkpoint: false }],
  };
  scene.commit({ "gatehouse.yaml": JSON.stringify(config), "src/limit.ts": numbered(60) });
  await scene.exits(3, ["run", "Add a limit"]);
  return (await scene.state()).worktree_path;
}

async function write(terminal, key, title, text) {
  await terminal.step([key], title);
  terminal.paste(text);
  await terminal.shows(text);
  terminal.press("Enter");
}

tmuxScenario("a whole review: read, mark, comment, drop, ask, Modify, check the answers, approve", async (scene) => {
  const worktree = await atDelivery(scene);
  await inTmux(scene, async (terminal) => {
    await terminal.run("gatehouse attach");
    await terminal.shows("Delivery", "What is merged");
    await terminal.step(["d"], "0 of 3 read", "5 - const value5 = 5;", "5 + const limit = 100;");
    await terminal.step(["}", "j"], "▌  5 + const limit");
    await write(terminal, "c", "Comment on src/limit.ts:5", "Read $(this) from the config");
    await terminal.shows("Your comment", "1 comment to send");

    await terminal.step(["}", "x"], "Dropped the change to src/limit.ts:40", "◆ waiting");
    assert.doesNotMatch(scene.read("src/limit.ts", worktree) + terminal.text(), /debug/);
    await terminal.step(["r", "j"], "1 of 3 read", "▌  1 + export const route");
    await write(terminal, "c", "Comment on src/router.ts:1", "Keep v1");
    await terminal.shows("2 comments to send");
    await terminal.step(["]", "r"], "2 of 3 read");

    await write(terminal, "A", "About src/router.ts", "why 100?");
    await terminal.shows("Because the plan allows 100.");
    assert.match(scene.read("prompt-ask", scene.out), /why 100\?/);
    await terminal.step(["q", "q", "1"], "2 comments have not been sent");
    await terminal.step(["n", "2"], /src\/limit.ts:5 +Read \$\(this\) from/, /src\/router.ts:1 +Keep v1/);
    await terminal.step(["Enter"], "Your comments, and what came of them");
    const request = scene.read("prompt-modify", scene.out);
    assert.ok(request.includes("src/limit.ts:5:\n> const limit = 100;\n\nRead $(this) from the config"), request);
    assert.ok(request.includes('src/router.ts:1:\n> export const route = "/v2";\n\nKeep v1'), request);

    await terminal.step(["d"], "[Since last look]", /nothing changed here · src\/router.ts:1.*\n.*Keep v1/);
    await terminal.shows(/5 \+ const limit = config.limit;.*\n.*✓ Sent · changed here.*\n.*Read \$\(this\)/);
    await terminal.step(["Tab"], "[Whole run]", "1 of 3 read");
    await terminal.step(["q", "1"], "Merge this work into main?");
    await terminal.step(["y"], "was delivered");
  });
  assert.equal(scene.read("src/limit.ts"), numbered(60).replace("value5 = 5", "limit = config.limit"));
});

tmuxScenario("marks, the place, comments and a half-typed one outlive a killed screen", async (scene) => {
  await atDelivery(scene);
  await inTmux(scene, async (terminal) => {
    await terminal.run("gatehouse attach");
    await terminal.shows("What is merged");
    await terminal.step(["d"], "0 of 3 read");
    await terminal.step(["]", "r", "g", "}", "}", "j"], "▌ 40 + const debug");
    await write(terminal, "C", "Comment on src/limit.ts", "Split this file");
    await terminal.shows("1 comment to send");
    await terminal.step(["}", "}", "j", "c"], "Comment on src/limit.ts:40");
    terminal.paste("Half a thou");
    await until(() => scene.filesHolding("Half a thou").length > 0);
    process.kill(terminal.job(), "SIGKILL");
  });
  await inTmux(scene, async (terminal) => {
    await terminal.run("gatehouse attach");
    await terminal.shows("You were writing a comment on src/limit.ts:40", "Split this file");
    await terminal.step(["d"], /▌ 40 \+ const debug.*\n.*Comment on.*\n.*Half a thou/, "1 of 3 read");
    await terminal.step(["Enter"], "2 comments to send");
    await scene.exits(0, ["comment", "README.md:2", "From another shell"]);
    await terminal.shows("3 comments to send");
  });
});

tmuxScenario(
  "drops wait for a validation and can be undone; tests, the editor and a shell work in the worktree",
  async (scene) => {
    const worktree = await atDelivery(scene);
    const built = scene.read("src/limit.ts", worktree);
    const { run_dir } = await scene.state();
    const presented = (number) =>
      until(() => JSON.parse(scene.read("state.json", run_dir)).waiting?.presentation === number);
    scene.write({ editor: '#!/bin/sh\necho "// opened at $1" >> "$2"\n' }, scene.bin);
    await inTmux(scene, async (terminal) => {
      await terminal.run("EDITOR=editor SHELL=sh gatehouse attach");
      await terminal.shows("What is merged");
      await terminal.step(["T"], "Tests · passed", "testing in add-a-limit");
      await terminal.step(["q", "d"], "0 of 3 read");

      scene.write({ hold: "" }, scene.out);
      await terminal.step(["}", "x"], "Dropped the change to src/limit.ts:5", "validating");
      await terminal.step(["}", "x"], "Will drop the change to src/limit.ts:40");
      assert.match(scene.read("src/limit.ts", worktree), /debug/);
      Deno.removeSync(join(scene.out, "hold"));
      await presented(3);
      await terminal.shows("◆ waiting", "0 of 2 read");
      await terminal.step(["T"], "Tests · failed");
      await terminal.step(["q", "U"], "Brought back the change to src/limit.ts:40", "◆ waiting");
      await terminal.step(["U"], "Brought back the change to src/limit.ts:5", "◆ waiting");
      assert.equal(scene.read("src/limit.ts", worktree), built);

      await terminal.step(["g", "}", "j", "e", "}", "}"], "// opened at +5", "◆ waiting");
      await presented(6);
      await terminal.step(["!"], "This shell is in the run's worktree");
      terminal.enter("echo new > by-hand.txt; exit");
      await presented(7);
      await terminal.shows("0 of 4 read");
    });
  },
);
