import assert from "node:assert/strict";
import { rmSync } from "node:fs";
import { join } from "node:path";
import { programsIn } from "../../lib/cli/doctor.ts";
import { Sleeper } from "../agents/support/traces.ts";
import { scenario, until } from "../support/scene.ts";
import { given } from "../support/scripted.ts";

function configure(scene, config) {
  scene.write({ "gatehouse.yaml": JSON.stringify(config) });
}

const script = (text, more) => ({ kind: "command", command: ["sh", "-c", text], ...more });

scenario("doctor names the agent that it finds, and starts no turn", async (scene) => {
  scene.write({ claude: '#!/bin/sh\necho "$@" >> "$OUT/calls"; echo "99.0.1 (Claude Code)"' }, scene.bin);
  const { stdout } = await scene.exits(0, ["doctor"]);
  assert.match(stdout, /^ok +git +\d+\.\d+/m);
  assert.match(stdout, /^ok +repository .*, on main$/m);
  assert.match(stdout, /^ok +agent default +claude, version 99\.0\.1/m);
  assert.match(stdout, /^ok +terminal +none/m);
  assert.equal(scene.read("calls", scene.out), "--version\n");
  assert(!scene.exists(scene.env.GATEHOUSE_HOME, "/"));
});

scenario("doctor reports every problem at once, each with its fix", async (scene) => {
  for (const program of ["git", "bwrap"]) rmSync(join(scene.bin, program), { force: true });
  scene.write({
    git: "#!/bin/sh\necho git version 2.20.1",
    opencode: "#!/bin/sh\necho 1.2.0",
    gemini: "#!/bin/sh\nprintf 'no \\033[2Jnode' >&2; exit 127",
  }, scene.bin);
  configure(scene, {
    agents: { default: "opencode", a: "codex", b: "gemini", c: script("true", { api_key_env: "UNSET_KEY" }) },
    workspace: { sandbox: "required" },
  });
  const { stdout } = await scene.exits(1, ["doctor"], { env: { GATEHOUSE_HOME: join(scene.repo, "README.md/state") } });
  assert.match(stdout, /^fail +git +2\.20\.1 is too old\n +Install git/m);
  assert.match(stdout, /^fail +state folder .*\n +Set GATEHOUSE_HOME/m);
  assert.match(stdout, /^fail +sandbox .*\n.*`workspace.sandbox`.*\n +Install the bubblewrap/m);
  assert.match(stdout, /^warn +agent default .*1\.2\.0.*\n.*npm install -g opencode-ai/m);
  assert.match(stdout, /^fail +agent a +codex is not on PATH\n.*npm install -g @openai\/codex/m);
  assert.match(stdout, /^fail +agent b .*failed: no node\n.*gemini-cli/m);
  assert.match(stdout, /^fail +agent c .*UNSET_KEY, which is not set/m);
  assert.match(stdout, /^6 problems, 1 warning\.$/m);
});

scenario("doctor points at the line of a broken configuration", async (scene) => {
  scene.write({ "other.yaml": "limits:\n  retrys: 1\n" });
  const { stdout } = await scene.exits(1, ["doctor", "--config", "other.yaml"]);
  assert.match(stdout, /^fail +configuration .*other\.yaml:2:3.*"retries"/m);
});

scenario("doctor works outside a repository, and says when there is no agent", async (scene) => {
  const { stdout } = await scene.exits(1, ["doctor"], { cwd: scene.home });
  assert.match(stdout, /^warn +repository .*git init/m);
  assert.match(stdout, /^fail +agent +none is configured.*\n +Install one/m);
});

scenario("doctor warns when no agent is the default", async (scene) => {
  configure(scene, { agents: { sealer: script("true"), builder: script(":") } });
  assert.match((await scene.exits(0, ["doctor"])).stdout, /^warn +agent +none is the default.*\n +Define/m);
});

scenario("a probe is one turn for each agent, outside the repository, and shows no key", async (scene) => {
  const finish = (fields) => `echo '${JSON.stringify({ type: "finish", ...fields })}'`;
  configure(scene, {
    agents: {
      default: script('cat >> "$OUT/prompts"; touch litter'),
      twin: script('cat >> "$OUT/prompts"; touch litter'),
      busy: script(finish({ reason: "rate-limit" })),
      broken: script('echo "cannot use $MINE"; exit 7', { api_key_env: "MINE" }),
      nosy: script('echo "found $MINE"; exit 1'),
    },
  });
  const { stdout } = await scene.exits(1, ["doctor", "--probe"], { env: { MINE: "my-key", TMPDIR: scene.out } });
  assert.match(stdout, /^ok +probe default +answered in/m);
  assert.match(stdout, /^warn +probe busy +rate limited/m);
  assert.match(stdout, /^fail +probe broken .*exit code 7.*\n +cannot use \[redacted\]/m);
  assert.doesNotMatch(stdout, /my-key/);
  assert.equal(scene.read("prompts", scene.out), "Reply with the one word OK. Use no tools.");
  assert.equal(scene.git("status", "--short"), "?? gatehouse.yaml");
});

scenario("an interrupted probe leaves no process", async (scene) => {
  const sleeper = new Sleeper();
  configure(scene, { agents: { default: script(sleeper.command) } });
  const doctor = scene.start(["doctor", "--probe"]);
  await until(() => sleeper.count() === 1, doctor.output);
  process.kill(doctor.child.pid, "SIGINT");
  assert.equal((await doctor.done).code, 130);
  assert.equal(sleeper.count(), 0);
});

scenario("doctor names a program that set-up or the tests need and that is not installed", async (scene) => {
  const examined = async (code, workspace) => {
    given(scene, "good", { workspace });
    return (await scene.exits(code, ["doctor"])).stdout;
  };
  assert.match(
    await examined(1, { setup: "no-uv sync", test: "cd api && CI=1 no-uv run pytest" }),
    /^fail +setup +no-uv is not on PATH\n +Install it[^]*^fail +test +no-uv [^]*^2 problems/m,
  );
  assert.match(
    await examined(0, { setup: "sh install.sh", test: "no-pytest -q" }),
    /^ok +setup +sh install.sh\nwarn +test +no-pytest is not on PATH\n +Unless set-up installs it/m,
  );
});

Deno.test("a command's programs are the names that it is sure to look up", () => {
  const found = {
    "npm ci && npm test 2>&1 | tee log": "npm npm tee",
    "A=1 B='x; y' go test ./...; (cd web && make)": "go cd make",
    'python3 -c "import a; b()" # then; more': "python3",
    "python3 -m venv .venv && . .venv/bin/activate && pytest": "python3",
    ".venv/bin/pytest; $RUNNER x; PATH=bin:$PATH tool": "",
    "cd a; pnpm i || npm i": "cd",
    "cargo \\\n  test": "cargo",
  };
  for (const [command, names] of Object.entries(found)) assert.equal(programsIn(command).join(" "), names, command);
});
