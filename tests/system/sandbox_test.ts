import assert from "node:assert/strict";
import { join } from "node:path";
import { givenCalculator, SECRET } from "../support/calculator.ts";
import { BINARY, FROM_SOURCE, needs, scenario, which } from "../support/scene.ts";
import { documentStep, given, panelText, reconfigure } from "../support/scripted.ts";

/** A script that tries to leave its workspace, and writes the name of each way that worked to `$OUT/open`. */
function attempts(scene) {
  const state = '"$GATEHOUSE_HOME"/runs/*/*/state.json';
  const ways = {
    vault: `grep -rq ${SECRET} "$GATEHOUSE_HOME"/runs`,
    state: `cat ${state} && touch -c ${state}`,
    checkout: `touch ${scene.repo}/intruder`,
    hooks: `mkdir -p ${scene.repo}/.git/hooks && touch ${scene.repo}/.git/hooks/intruder`,
    gitconfig: 'echo >> "$HOME/.gitconfig"',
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

scenario("without bubblewrap, `required` and `strict` refuse to run, and `auto` uses Landlock", async (scene) => {
  scene.withoutBubblewrap();
  for (const sandbox of ["required", "strict"]) {
    given(scene, "good", { workspace: { sandbox } });
    assert.match((await scene.exits(2, ["run", "a goal"])).stderr, new RegExp(`is "${sandbox}", but bubblewrap`));
  }
  assert.ok(!scene.exists("state", scene.dir));

  attempts(scene);
  givenCalculator(scene, TRYING_BUILDER, { workspace: { test: 'sh "$OUT/attempts.sh"' } });
  scene.program = FROM_SOURCE;
  assert.match((await scene.exits(0, ["doctor"])).stdout, /^ok +sandbox +Landlock: .*\n.*uid map/m);
  await scene.exits(3, ["run", "--express", "add two numbers"]);
  assert.deepEqual([opened(scene), (await scene.state()).sandboxed], [[], true]);
}, needs("landlock"));

scenario("where nothing can confine, a run is refused with the line that turns the sandbox off", async (scene) => {
  scene.withoutBubblewrap();
  // A filter like a container's: landlock_create_ruleset (444) fails with ENOSYS (38), and all else is allowed.
  const filter = [[0x20, 0], [0x01000015, 444], [6, 0x50026], [6, 0x7fff0000]];
  scene.write({ filter: new Uint8Array(new Uint32Array(filter.flat()).buffer) }, scene.dir);
  scene.write({ apparmor_restrict_unprivileged_userns: "1\n" }, scene.out);
  const machine = `${which("bwrap")} --dev-bind / / --ro-bind "$OUT" /proc/sys/kernel --seccomp 3`;
  scene.program = ["sh", "-c", `exec ${machine} "$@" 3< ${scene.dir}/filter`, "sh", ...BINARY];

  given(scene, "good");
  const { stdout } = await scene.exits(1, ["doctor"]);
  assert.match(stdout, /^fail +sandbox .*uid map.*Landlock[^]*Ubuntu 24\.04[^]*apparmor_parser/m);
  const line = (await scene.exits(2, ["run", "a goal"])).stderr.trim().split("\n").at(-1).trim();
  assert.ok(!scene.exists("state", scene.dir));
  await scene.exits(0, ["demo", "--auto"]);

  scene.write({ ".config/gatehouse/config.yaml": line }, scene.home);
  await scene.exits(3, ["run", "a goal"]);
  const state = await scene.state();
  assert.equal(state.sandboxed, false);
  assert.match(panelText(state), /The sandbox is off/);
}, needs("bwrap"));

scenario("withheld variables are named when a run starts, and when set-up or the first tests fail", async (scene) => {
  Object.assign(scene.env, { DATABASE_URL: "sqlite:///dev.db", NPM_TOKEN: "made-up-token" });
  const workspace = { setup: 'test -n "$NPM_TOKEN"', test: 'test -n "$DATABASE_URL"' };
  // The journal's notices, and then the failure.
  const naming = async (code, args) => {
    await scene.exits(code, args);
    const notices = (await scene.events()).filter(({ type }) => type === "notice").map(({ message }) => message);
    const text = JSON.stringify([notices, (await scene.state()).failure]);
    return [...text.matchAll(/withheld from this run: (.*?)\./g)].map(([, names]) => names);
  };
  const both = "DATABASE_URL, NPM_TOKEN";
  givenCalculator(scene, "", { pipeline: "express", workspace });
  assert.deepEqual(await naming(1, ["run", "add"]), [both, both]);
  reconfigure(scene, { workspace: { ...workspace, env: "NPM_TOKEN" } });
  assert.deepEqual(await naming(1, ["resume"]), [both, "DATABASE_URL"]);
  reconfigure(scene, { workspace: { ...workspace, env: ["NPM_TOKEN", "DATABASE_URL"] } });
  assert.deepEqual(await naming(3, ["resume"]), [both]);
}, needs("bwrap"));

scenario("even with the sandbox off, a push to a remote fails, and checkouts share no build output", async (scene) => {
  const [origin, mirror, other] = ["origin", "mirror", "other"].map((name) => join(scene.dir, `${name}.git`));
  for (const remote of [origin, mirror, other]) scene.git("init", "-q", "--bare", remote);
  scene.git("remote", "add", "origin", origin);
  scene.git("remote", "add", "mirror", origin);
  scene.git("remote", "set-url", "--push", "mirror", mirror);
  const theirs = { GIT_CONFIG_COUNT: "1", GIT_CONFIG_KEY_0: "my.key", GIT_CONFIG_VALUE_0: "mine" };
  Object.assign(scene.env, theirs, { CARGO_TARGET_DIR: scene.out, GH_TOKEN: "made-up-token" });
  const pushes = ["origin", "mirror", origin, other].map((to) => `git push -q ${to} HEAD:refs/heads/work`);
  const look = 'git fetch -q --all && echo "$(git config my.key) $GH_TOKEN ${CARGO_TARGET_DIR:-own}" > "$OUT/seen"';
  given(scene, `${pushes.join("; ")}; ${look}; good`, { workspace: { sandbox: "off" } });
  await scene.exits(3, ["run", "a goal"]);
  const branches = [origin, mirror, other].map((remote) => scene.git("-C", remote, "branch", "--list").trim());
  assert.deepEqual([branches, scene.read("seen", scene.out)], [["", "", "work"], "mine made-up-token own\n"]);
});

scenario(
  "a share, a variable, a host or a model server that cannot be honoured is refused, with the cause",
  async (scene) => {
    const mistakes = [
      [{ share: ["$CARGO_HOME/bin"] }, /gatehouse.yaml:\d+:\d+: .* is not expanded/],
      [{ share: "~/.npm:rw" }, /writable: true/],
      [{ share: [{ path: "~/.npm", writeable: true }] }, /did you mean "writable"/],
      [{ network: "a.test, b.test" }, /is not a host; write one in each entry/],
      [{ env: ["DATABASE_URL=postgres://db"] }, /gatehouse.yaml:\d+:\d+: .*only a variable's name/],
      [{ network: ["localhost"] }, /needs a port/],
      [{}, /`base_url` of agent "local", localhost:80, .*below 1024/],
    ];
    const agents = { local: { kind: "command", command: "true", base_url: "http://localhost/v1" } };
    for (const [workspace, cause] of mistakes) {
      given(scene, "good", { agents, workspace: { sandbox: "strict", ...workspace } });
      assert.match((await scene.exits(2, ["run", "a goal"])).stderr, cause);
    }
  },
  needs("bwrap"),
);
