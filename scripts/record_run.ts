// Records fixtures/format-N for a new format version: a Full run that was killed in the middle of hardening. The
// fixtures of released versions are never recorded again.
import { cpSync, existsSync, mkdirSync, readFileSync, writeFileSync } from "node:fs";
import { basename, join } from "node:path";
import { runsFolder } from "../lib/store/home.ts";
import { FORMAT_VERSION } from "../lib/store/state.ts";
import { givenCalculator } from "../tests/support/calculator.ts";
import { ROOT, Scene } from "../tests/support/scene.ts";

const folder = join(ROOT, `fixtures/format-${FORMAT_VERSION}`);
if (existsSync(folder)) throw new Error(`${folder} exists`);
const scene = new Scene();
try {
  givenCalculator(scene, "", {
    agents: { default: { kind: "command", command: ["sh", "-c", '. "$OUT/../agent.sh"'] } },
  });
  for (
    const args of [["run", "add two numbers"], ["modify", "name the errors"], ["approve"], ["approve"], ["approve"]]
  ) {
    await scene.exits(3, args);
  }
  await scene.start(["approve"], { env: { GATEHOUSE_FAILPOINT: "turn" } }).done;
  const { run_dir } = await scene.state();
  mkdirSync(folder);
  scene.git("bundle", "create", "--quiet", join(folder, "repository.bundle"), "--branches");
  cpSync(run_dir, join(folder, "run"), { recursive: true });
  const key = basename(join(run_dir, ".."));
  for (const name of ["state.json", "plan.json", "events.jsonl"]) {
    const text = readFileSync(join(run_dir, name), "utf8").replaceAll(scene.dir, "/srv");
    writeFileSync(join(folder, "run", name), text.replaceAll(key, basename(runsFolder("/srv/repo/.git"))));
  }
} finally {
  await scene.dispose();
}
