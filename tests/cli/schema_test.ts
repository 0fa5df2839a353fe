import assert from "node:assert/strict";
import { Validator } from "@cfworker/json-schema";
import { BUILTIN_FILES, BUILTINS } from "../../lib/config/layers.ts";
import { parseYaml } from "../../lib/text/yaml.ts";
import { stepWith } from "../config/support/project.ts";
import { scenario } from "../support/scene.ts";

scenario("the printed schema accepts real configurations and refuses mistakes, as an editor would", async (scene) => {
  const validator = new Validator(JSON.parse((await scene.exits(0, ["schema"])).stdout), "2020-12");
  const accepts = (yaml) => validator.validate(parseYaml(yaml)).valid;
  for (const name of BUILTINS) assert.ok(accepts(BUILTIN_FILES[name][`${name}.yaml`]), name);
  for (
    const yaml of ["x-own: 1", "agents: { a: claude }", "limits: { idle: 1h30m }", "phases: [{ id: 1, run: make }]"]
  ) {
    assert.ok(accepts(yaml), yaml);
  }
  const mistakes = ["limit: {}", "agents: { a: { kind: clade } }", "agents: { a: clade }", "limits: { idle: soon }"];
  for (const yaml of [...mistakes, "phases: [{ run: make }]", stepWith("artifacts: [{ path: a, heading: b }]")]) {
    assert.ok(!accepts(yaml), yaml);
  }
});
