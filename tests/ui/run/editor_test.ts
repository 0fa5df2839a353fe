import assert from "node:assert/strict";
import { join } from "node:path";
import { scenario, until } from "../../support/scene.ts";
import { FakeRun } from "../support/fake_run.ts";
import { ctrl, KEYS, onScreen } from "../support/headless.ts";
import { failed, FINDING, waiting } from "../support/states.ts";

const APPENDING = { env: { EDITOR: `sh -c 'echo " edited" >> "$0"'` } };
const ODD_NAME = "notes/$(touch x) 'a'.md";

function runIn(scene, state, files) {
  scene.write(files);
  return Object.assign(new FakeRun(state), { files, locate: (artifact) => join(scene.repo, artifact) });
}

for (const [where, state] of [["at a checkpoint", waiting], ["after a failure", failed]]) {
  scenario(`e edits an artifact ${where}, and has it validated again`, async (scene) => {
    const run = runIn(scene, state(), { ".gatehouse/PRD.md": "one", [ODD_NAME]: "two" });
    await onScreen(run, async (screen) => {
      await screen.press("e");
      await screen.shows("Edit which artifact?");
      await screen.press("j", KEYS.enter);
      await until(() => run.calls.length > 0);
      assert.deepEqual([run.calls, scene.read(ODD_NAME)], [["resume"], "two edited\n"]);
    }, APPENDING);
  });
}

scenario("an artifact that the agent never wrote can be written by hand", async (scene) => {
  const findings = ["notes/*.md", "notes/plan.md"].map((path) => ({ ...FINDING, path, rule: "missing" }));
  const run = runIn(scene, failed({ findings }), {});
  await onScreen(run, async (screen) => {
    await screen.press("e");
    await until(() => run.calls.length > 0);
    assert.equal(scene.read("notes/plan.md"), " edited\n");
  }, APPENDING);
});

scenario("an editor that changes nothing, or fails, validates nothing", async (scene) => {
  const run = runIn(scene, waiting(), { ".gatehouse/PRD.md": "one" });
  for (const [EDITOR, told] of [["true", "PRD.md was not changed"], ["false", '"false" ended with exit code 1']]) {
    await onScreen(run, async (screen) => {
      await screen.press("v", "e");
      await screen.shows(told);
    }, { env: { EDITOR } });
  }
  assert.deepEqual(run.calls, []);
});

Deno.test("Ctrl-E takes feedback to the editor and back, unsent", async () => {
  const run = new FakeRun(waiting());
  await onScreen(run, async (screen) => {
    await screen.press("2", "draft", ctrl("e"));
    await screen.shows("draft edited");
    assert.deepEqual(run.calls, []);
  }, APPENDING);
});
