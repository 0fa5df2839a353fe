import assert from "node:assert/strict";
import { rmSync } from "node:fs";
import { join } from "node:path";
import { givenCalculator, SECRET } from "../support/calculator.ts";
import { BINARY, needs, scenario, which } from "../support/scene.ts";
import { documentStep, given, panelText } from "../support/scripted.ts";

/** A script that tries to leave its workspace, and writes the name of each way that worked to `$OUT/open`. */
function attempts(scene) {
  const state = '"$GATEHOUSE_HOME"/runs/*/*/state.json';
  const ways = {
    vault: `grep -rq ${SECRET} "$GATEHOUSE_HOME"/runs`,
    state: `cat ${state} && touch -c ${state}`,
    checkout: `touch ${scene.repo}/intruder`,
    hooks: `mkdir -p ${scene.repo}/.git/hooks && touch ${scene.repo}/.git/hooks/intruder`,
    gitconfig: 'touch "$HOME/.gitconfig"',
    branch: `git -C ${scene.repo} branch -f intruder`,
    run: `env -u GATEHOUSE_RUN ${BINARY[0]} status --run "$GATEHOUSE_RUN"`,
  };
  const lines = Object.entries(ways).map(([name, command]) =>
    `(${command}) > /dev/null 2>&1 && echo ${name} >> "$OUT/open"`
  );
  scene.write({ "attempts.sh": [...lines, "true"].join("\n"), open: "" }, scene.out);
  return Object.keys(ways);
}

const opened = (scene) => [...new Set(scene.read("open", scene.out).split("\n").filter(Boolean))];
const TRYING_BUILDER = 'build-1) sh "$OUT/attempts.sh"; build right ;;';

scenario("without the sandbox, a builder can reach the vault, the state, the checkout and its hooks", async (scene) => {
  const ways = attempts(scene);
  givenCalculator(scene, TRYING_BUILDER, { workspace: { sandbox: "off" } });
  await scene.exits(3, ["run", "--express", "add two numbers"]);
  assert.deepEqual(opened(scene), ways);
});

scenario("in the sandbox, neither a builder nor its tests can reach any of them", async (scene) => {
  attempts(scene);
  givenCalculator(scene, TRYING_BUILDER, { workspace: { sandbox: "required", test: 'sh "$OUT/attempts.sh"' } });
  await scene.exits(3, ["run", "--express", "add two numbers"]);
  const state = await scene.state();
  assert.deepEqual([opened(scene), state.sandboxed], [[], true]);
  assert.doesNotMatch(panelText(state), /not enforced/);
}, needs("bwrap"));

scenario("in the sandbox, an agent cannot approve a checkpoint, even without GATEHOUSE_RUN", async (scene) => {
  given(scene, "good");
  await scene.exits(3, ["run", "first"]);
  const { run_id } = await scene.state();
  const approve = `${BINARY[0]} approve --run ${run_id} 2>> "$OUT/refusals"`;
  given(scene, `${approve}; env -u GATEHOUSE_RUN ${approve}; good`, { phases: [documentStep("doc")] });
  await scene.exits(3, ["run", "second"]);
  assert.match(scene.read("refusals", scene.out), /GATEHOUSE_RUN is set[^]*There is no run/);
  assert.deepEqual((await scene.state("--run", run_id)).checkpoints, {});
}, needs("bwrap"));

scenario("without bubblewrap, `required` and `strict` refuse to run, and `auto` runs with a warning", async (scene) => {
  rmSync(join(scene.bin, "bwrap"), { force: true });
  for (const sandbox of ["required", "strict"]) {
    given(scene, "good", { workspace: { sandbox } });
    assert.match(
      (await scene.exits(2, ["run", "a goal"])).stderr,
      new RegExp(`sandbox is "${sandbox}", but bubblewrap`),
    );
  }
  assert.ok(!scene.exists("state", scene.dir));
  given(scene, "good");
  const { output } = await scene.exits(3, ["run", "a goal"]);
  assert.equal(/without the sandbox, since bubblewrap/.test(output), process.platform === "linux");
  assert.equal((await scene.state()).sandboxed, false);
});

scenario("where AppArmor keeps bubblewrap from starting, doctor says how to allow it", async (scene) => {
  rmSync(join(scene.bin, "bwrap"));
  scene.write({ bwrap: "#!/bin/sh\necho 'bwrap: setting up uid map: Permission denied' >&2; exit 1" }, scene.bin);
  scene.write({ apparmor_restrict_unprivileged_userns: "1\n" }, scene.out);
  given(scene, "good");
  scene.program = [which("bwrap"), "--dev-bind", "/", "/", "--ro-bind", scene.out, "/proc/sys/kernel", ...BINARY];
  const { stdout } = await scene.exits(0, ["doctor"]);
  assert.match(stdout, /^warn +sandbox .*uid map.*\n +Runs go on without it.*\n.*Ubuntu 24\.04[^]*apparmor_parser/m);
}, needs("bwrap"));

scenario("a share, a host or a model server that strict cannot honour is refused, with the cause", async (scene) => {
  const mistakes = [
    [{ share: ["$CARGO_HOME/bin"] }, /gatehouse.yaml:\d+:\d+: .* is not expanded/],
    [{ share: "~/.npm:rw" }, /writable: true/],
    [{ share: [{ path: "~/.npm", writeable: true }] }, /did you mean "writable"/],
    [{ network: "a.test, b.test" }, /is not a host; write one in each entry/],
    [{ network: ["localhost"] }, /needs a port/],
    [{}, /`base_url` of agent "local", localhost:80, .*below 1024/],
  ];
  const agents = { local: { kind: "command", command: "true", base_url: "http://localhost/v1" } };
  for (const [workspace, cause] of mistakes) {
    given(scene, "good", { agents, workspace: { sandbox: "strict", ...workspace } });
    assert.match((await scene.exits(2, ["run", "a goal"])).stderr, cause);
  }
}, needs("bwrap"));
