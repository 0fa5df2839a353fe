import assert from "node:assert/strict";
import { readdirSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { givenCalculator } from "../support/calculator.ts";
import { needs, scenario, until } from "../support/scene.ts";
import { documentStep, given, promptOf, reconfigure } from "../support/scripted.ts";

const INSTALL = 'pwd >> "$OUT/installs"; mkdir -p deps/lib; cp lock deps/lib/version';
const CACHE = { key: ["lock"], paths: ["deps"] };
const lines = (scene, name) => scene.exists(name, scene.out) ? scene.read(name, scene.out).trim().split("\n") : [];

scenario("Express sets up once with a cold cache, never with a warm one, and no agent spoils it", async (scene) => {
  scene.commit({ "lock": "one\n", ".gitignore": "deps/\n" });
  const test = 'cat deps/lib/* >> "$OUT/seen"; [ ! -f open.sh ] || sh open.sh';
  const cases = `seal-*) seal; touch -r deps/lib/version stamp; echo own > deps/lib/version
      touch -r stamp deps/lib/version; rm stamp ;;
    build-*) build right; [ -z "$UPGRADE" ] || echo two > lock ;;`;
  // Each measurement leaves a file among the dependencies, which the next must not find.
  const workspace = { setup: INSTALL, test: `${test}; code=$?; echo > deps/lib/zz; exit $code`, cache: CACHE };
  givenCalculator(scene, cases, { pipeline: "express", workspace: { ...workspace, sandbox: "off" } });
  const installsOfRun = async (env = {}) => {
    const before = lines(scene, "installs").length;
    await scene.exits(3, ["run", "add"], { env });
    assert.equal((await scene.state()).gap_score, 0);
    await scene.exits(4, ["abort"]);
    return lines(scene, "installs").length - before;
  };
  assert.deepEqual([await installsOfRun(), await installsOfRun()], [1, 0]);
  assert.deepEqual(new Set(lines(scene, "seen").filter(Boolean)), new Set(["one"]));

  // What is installed for an agent's lock file is not kept, even for the same lock file once it is committed.
  assert.ok(await installsOfRun({ UPGRADE: "1" }) >= 1);
  const [project] = readdirSync(join(scene.env.GATEHOUSE_HOME, "cache"));
  assert.equal(readdirSync(join(scene.env.GATEHOUSE_HOME, "cache", project)).length, 1);

  for (const file of scene.filesHolding("one\n", join(scene.env.GATEHOUSE_HOME, "cache"))) writeFileSync(file, "bad\n");
  assert.equal(await installsOfRun(), 1);
  assert.ok(!lines(scene, "seen").includes("bad"));
});

scenario("a cache that could not stand in for set-up is not filled, and says why", async (scene) => {
  scene.commit({ "lock": "one\n", ".gitignore": "deps/\n" });
  given(scene, "good");
  for (
    const [setup, cache, reason] of [
      [`${INSTALL}; touch generated.c`, CACHE, /also writes generated.c/],
      [`${INSTALL}; mkdir deps/bin; echo "#!$PWD/deps/python" > deps/bin/pip`, CACHE, /deps\/bin\/pip holds the path/],
      [`${INSTALL}; ln -s "$PWD/lock" deps/own`, CACHE, /deps\/own holds the path/],
      [INSTALL, { ...CACHE, key: "lokc" }, /no file matches its key, lokc/],
    ]
  ) {
    reconfigure(scene, { workspace: { setup, cache } });
    assert.match((await scene.exits(3, ["run", "write"])).output, reason);
  }
  assert.ok(!scene.exists("cache", scene.env.GATEHOUSE_HOME));
  reconfigure(scene, { workspace: { setup: INSTALL, cache: { key: "lock", paths: "../deps" } } });
  assert.match((await scene.exits(2, ["run", "write"])).output, /gatehouse.yaml:1:\d+: .* outside the workspace/);
});

scenario(
  "what set-up installs in the home folder keeps the cache empty, and is named when a hook lacks it",
  async (scene) => {
    scene.commit({ "lock": "one\n", ".gitignore": "deps/\n" });
    const inHome =
      'cd "${XDG_CACHE_HOME:-$HOME/.cache}"; mkdir -p tool pip other/logs; touch tool/lint pip/x other/logs/x';
    scene.write({ ".cache/old": "" }, scene.home);
    given(scene, "good", { workspace: { setup: `${INSTALL}; ${inHome}`, cache: CACHE, sandbox: "required" } });
    scene.write({ ".git/hooks/pre-commit": "#!/bin/sh\ntest -e ~/.cache/tool/lint\n" });
    const { output } = await scene.exits(3, ["run", "--skip-all", "write"]);
    assert.equal(output.match(/cache is not used, since set-up also writes ~\/.cache\/tool\. /g).length, 1);
    assert.ok(!scene.exists("cache", scene.env.GATEHOUSE_HOME));
    await scene.exits(3, ["approve", "--merge"]);
    assert.match((await scene.state()).delivery.obstacle, /set-up wrote to ~\/.cache\/tool\. .*workspace\.share/);
    assert.ok(!scene.exists(".cache/tool", scene.home));
  },
  needs("bwrap"),
);

for (const sandbox of ["off", "required"]) {
  scenario(`a process that set-up leaves is named and ended, with the sandbox ${sandbox}`, async (scene) => {
    scene.commit({ lock: "one\n" });
    const workspace = { setup: `${INSTALL}; sleep 600 > /dev/null 2>&1 &`, cache: CACHE, sandbox };
    given(scene, 'ls -R "$GATEHOUSE_HOME/cache" > "$OUT/cache" 2>&1; good', { workspace });
    assert.match((await scene.exits(3, ["run", "write"])).output, /left sleep running.* ended/);
    assert.deepEqual(scene.processes(), []);
    assert.equal(scene.read("cache", scene.out).includes("version"), sandbox === "off");
    reconfigure(scene, { workspace: { setup: "sleep 0.01 & wait", sandbox } });
    assert.doesNotMatch((await scene.exits(3, ["run", "write"])).output, /left .* running/);
  }, sandbox === "off" ? {} : needs("bwrap"));
}

scenario("every checkout that was set up is torn down once, however the run ends (slow)", async (scene) => {
  const workspace = { setup: 'pwd >> "$OUT/up"', teardown: 'pwd >> "$OUT/down"; exit 1', sandbox: "off" };
  givenCalculator(scene, 'build-*) [ -z "$HANG" ] || hang; build right ;;', { pipeline: "express", workspace });
  const assertBalanced = () => assert.deepEqual(lines(scene, "down").sort(), lines(scene, "up").sort());
  const killed = scene.start(["run", "add"], { env: { HANG: "1" } });
  await until(() => scene.exists("hanging", scene.out));
  killed.child.kill("SIGKILL");
  await killed.done;
  await scene.exits(0, ["clean", (await scene.state()).run_id]);
  // The kill may have come between the mark that a checkout is to be torn down and its set-up.
  assert.deepEqual(lines(scene, "up").filter((dir) => !lines(scene, "down").includes(dir)), []);
  scene.write({ up: "", down: "" }, scene.out);

  await scene.exits(3, ["run", "add"]);
  assert.ok(lines(scene, "up").length >= 4);
  assert.match((await scene.exits(4, ["reject"])).output, /workspace.teardown.* exited with 1/);
  assertBalanced();
  await scene.exits(3, ["run", "add"]);
  scene.write({ ".git/hooks/pre-commit": "#!/bin/sh\n" });
  await scene.exits(0, ["approve", "--merge"]);
  assertBalanced();
});

scenario(
  "workspace.dir is where the project's commands run, and a package's own file is not ignored",
  async (scene) => {
    const dir = "packages/my api";
    scene.commit({ [`${dir}/lock`]: "one\n", ".gitignore": "deps/\n" });
    const workspace = { dir, setup: INSTALL, test: "true; test -f lock", teardown: 'pwd > "$OUT/down"', cache: CACHE };
    const steps = [documentStep("doc", { checks: 'test -f "$GATEHOUSE_DIR/deps/lib/version"' }), {
      id: "build",
      uses: "build",
    }];
    const script = String.raw`good; put .gatehouse/BUILD.md "# Summary\n\n$step\n\n# Tests\n\nOne.\n"`;
    given(scene, script, { workspace, phases: [{ id: "all", steps }] });
    scene.write({ [`${dir}/gatehouse.yaml`]: scene.read("gatehouse.yaml") });
    const cwd = join(scene.repo, dir);
    const { stderr } = await scene.exits(3, ["run", "write"], { cwd });
    assert.match(stderr, /my api\/gatehouse.yaml is not read.*--config gatehouse.yaml/);
    assert.match(promptOf(scene, "doc", 1), /packages\/my api/);
    await scene.exits(4, ["abort"]);
    assert.doesNotMatch(
      (await scene.exits(3, ["run", "--config", "gatehouse.yaml", "write"], { cwd })).stderr,
      /not read/,
    );
    assert.deepEqual([...lines(scene, "installs"), ...lines(scene, "down")].map((path) => path.endsWith(dir)), [
      true,
      true,
    ]);

    reconfigure(scene, { workspace: { dir: "packages/apo" } });
    assert.match((await scene.exits(2, ["run", "write"])).stderr, /"packages\/apo" is not a folder/);
  },
);
