import assert from "node:assert/strict";
import { join } from "node:path";
import { readGoalFile } from "../../lib/cli/run.ts";
import { scenario } from "../support/scene.ts";
import { SAVED_FORMS } from "./saved_forms.ts";

scenario("a goal file reads the same however it is saved, and a folder is refused as one", async (scene) => {
  for (const [form, save] of Object.entries(SAVED_FORMS)) {
    scene.write({ goal: save("Export the café's list.\nKeep Zoë whole.\n") });
    const goal = await readGoalFile(join(scene.repo, "goal"));
    assert.equal(goal.replace(/ +$/gm, "").trim(), "Export the café's list.\nKeep Zoë whole.", form);
  }
  assert.match((await scene.exits(2, ["run", "--goal-file", "."])).stderr, /--goal-file: . is a folder, not a file/);
});
