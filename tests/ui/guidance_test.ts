import assert from "node:assert/strict";
import { scenario } from "../support/scene.ts";
import { smallPipeline } from "./support/small_run.ts";

scenario("a delivered run says where its artifacts are kept", async (scene) => {
  smallPipeline(scene);
  await scene.exits(3, ["run", "--skip-all", "Write notes"]);
  for (const args of [["approve", "--merge"], ["status"]]) {
    const [, folder] = /^Its artifacts are in (.*)$/m.exec((await scene.exits(0, args)).stdout);
    assert.match(scene.read("one.md", folder), /# Note/);
  }
});

scenario("doctor and run warn of a missing git identity before Delivery fails for it", async (scene) => {
  smallPipeline(scene);
  assert.doesNotMatch((await scene.exits(0, ["doctor"])).stdout, /identity/);
  scene.write({ ".gitconfig": "[user]\nuseConfigOnly = true\n" }, scene.home);
  assert.match((await scene.exits(0, ["doctor"])).stdout, /^warn +identity .*\n +Set user\.name and user\.email/m);
  assert.match((await scene.exits(3, ["run", "a goal"])).output, /git does not know who you are/);
});
