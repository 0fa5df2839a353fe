import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import { copyFileSync, cpSync, existsSync, readFileSync, writeFileSync } from "node:fs";
import { basename, dirname, join } from "node:path";
import { FORMAT_VERSION } from "../../lib/run/status.ts";
import { enlist } from "../../lib/store/catalog.ts";
import { runsFolder } from "../../lib/system/home.ts";
import { givenCalculator } from "../support/calculator.ts";
import { ROOT, scenario, until } from "../support/scene.ts";
import { turns } from "../support/scripted.ts";
import { STORED_RUNS } from "../support/stored_runs.ts";

const DOCUMENTED =
  `run_id goal mode run_dir worktree_path branch current_phase skip_all gap_score checkpoints failure usage
  last_commit sandboxed created_at updated_at`.split(/\s+/);

/** The first recording, of a Full run that was killed in the middle of hardening, stands in the format's own folder. */
const HARDENING = { given: givenCalculator, turns: ["harden harden build-1"], delivers: "calc.sh\nopen.sh" };

/** What format 2 added to the status, and every later format must still show. */
const SINCE_2 = ["candidates", "details", "remarks", "queue", "head"];

/** The fields that name where a run is, which an import changes. */
const PLACES = ["run_dir", "worktree_path", "updated_at"];

/** Lays a recorded run out in the scene as its release had it on disk, and returns its stored state. */
function restore(scene, fixture) {
  const recorded = JSON.parse(scene.read("run/state.json", fixture));
  const keyOf = (gitDir) => basename(runsFolder(gitDir));
  const key = basename(dirname(recorded.run_dir));
  assert.equal(keyOf(recorded.repository.git_dir), key, "runs would be looked for in another folder");
  const root = `${dirname(recorded.repository.root)}/`;
  const moved = (text) => text.replaceAll(root, `${scene.dir}/`).replaceAll(key, keyOf(`${scene.repo}/.git`));

  const state = JSON.parse(moved(JSON.stringify(recorded)));
  const exported = existsSync(join(fixture, "export.bundle"));
  const refs = exported ? "+main:main" : "+refs/*:refs/*";
  scene.git("fetch", "-q", "--update-head-ok", join(fixture, "repository.bundle"), refs);
  scene.git("reset", "-q", "--hard");
  if (exported) return state;

  cpSync(join(fixture, "run"), state.run_dir, { recursive: true });
  if (scene.git("branch", "--list", state.branch)) {
    scene.git("worktree", "add", "-q", state.worktree_path, state.branch);
    const gitDir = join(scene.repo, ".git/worktrees", state.run_id);
    copyFileSync(join(gitDir, "index"), join(gitDir, "gatehouse-index"));
  }
  const [uncommitted, rest] = [join(fixture, "uncommitted"), join(fixture, "rest.tar.gz")];
  if (existsSync(uncommitted)) cpSync(uncommitted, state.worktree_path, { recursive: true });
  if (existsSync(rest)) execFileSync("tar", ["-xzf", rest, "--no-same-owner", "-C", scene.dir]);
  for (const path of scene.filesHolding(root)) writeFileSync(path, moved(readFileSync(path, "utf8")));
  if (state.queue) enlist(state.run_dir);
  return state;
}

function assertOpensWhole(opened, stored, except = []) {
  for (const key of [...DOCUMENTED, ...stored.version > 1 ? SINCE_2 : []].filter((key) => !except.includes(key))) {
    assert.deepEqual(opened[key], stored[key], key);
  }
  assert.equal(opened.status, stored.status.replace(/running|queued/, "interrupted"));
  assert.deepEqual(
    opened.waiting,
    stored.waiting && { ...stored.waiting, panel: { flags: [], gates: [], ...stored.waiting.panel } },
  );
}

/** Answers or resumes the run until it is delivered, and checks what landed. */
async function deliver(scene, story, fixture, stored) {
  await story.opened?.(scene);
  const sealed = existsSync(join(fixture, "run/vault/tests"));
  const merge = ["approve", "--merge", ...sealed ? ["--with-tests"] : []];
  let state = await scene.state();
  for (; state.status !== "delivered"; state = await scene.state()) {
    const answer = state.waiting?.delivery ? merge : [state.waiting ? "approve" : "resume"];
    const { code, output } = await scene.start(answer).done;
    assert.ok(code === 0 || (code === 3 && !state.waiting?.delivery), output);
    if (state.queue) await until(async () => (await scene.state()).waiting);
  }
  assert.deepEqual(turns(scene), story.turns);
  const landed = scene.git("show", "--name-only", "--format=", story.to ?? "main");
  assert.equal(landed, story.delivers + (sealed ? "\ntest/sealed.sh" : ""));
  if (sealed) {
    assert.equal(scene.read("test/sealed.sh"), scene.read("run/vault/tests/test/sealed.sh", fixture));
    assert.equal(state.gap_score, 0);
  }
  story.delivered?.(scene, stored);
}

for (const format of [1, 2]) {
  const stories = Object.entries({ ...STORED_RUNS, ...format === 1 && { ".": HARDENING } });
  for (const [name, story] of stories.filter(([, { since = 1 }]) => since <= format)) {
    const fixture = join(ROOT, `fixtures/format-${format}`, name);

    scenario(`the format-${format} run "${name}" opens whole and is delivered`, async (scene) => {
      story.given(scene);
      const stored = restore(scene, fixture);
      if (existsSync(join(fixture, "export.bundle"))) {
        await scene.exits(0, ["import", join(fixture, "export.bundle")]);
        // An import words the evidence anew.
        const details = stored.details &&
          JSON.parse(JSON.stringify(stored.details).replace("Open tests", "Project tests"));
        assertOpensWhole(await scene.state(), { ...stored, ...details && { details } }, PLACES);
        return await deliver(scene, story, fixture, stored);
      }
      const file = scene.read("state.json", stored.run_dir);
      assertOpensWhole(await scene.state(), stored);
      assert.match((await scene.exits(0, ["logs"])).stdout, /pipeline on main/);
      assert.equal(scene.read("state.json", stored.run_dir), file, "reading changed it");

      await deliver(scene, story, fixture, stored);
      if (stored.status === "delivered") return;
      if (format < FORMAT_VERSION) assert.equal(scene.read(`state.format-${format}.json`, stored.run_dir), file);
      const [migrated, shown] = [JSON.parse(scene.read("state.json", stored.run_dir)), await scene.state()];
      for (const key of [...DOCUMENTED, "version", "status", "waiting", "delivery"]) {
        assert.deepEqual(migrated[key], shown[key], key);
      }
    });
  }
}

// The second merge is one that the migration cannot tell from the run's own work.
for (const [subject, lands] of [["Merge main", false], ["Bring in the news", true]]) {
  scenario(`a commit that left main after "${subject}" in a format-2 run does not land unseen`, async (scene) => {
    STORED_RUNS.delivery.given(scene);
    const stored = restore(scene, join(ROOT, "fixtures/format-2/delivery"));
    const inWorktree = (...args) => scene.git("-C", stored.worktree_path, ...args);
    scene.commit({ "oops.txt": "A mistake.\n" });
    inWorktree("-c", "user.email=gatehouse@localhost", "merge", "-q", "--no-ff", "-m", subject, "main");
    scene.git("reset", "-q", "--hard", "HEAD^");
    const text = scene.read("state.json", stored.run_dir).replaceAll(stored.head, inWorktree("rev-parse", "HEAD"))
      .replaceAll(stored.waiting.tree, inWorktree("rev-parse", "HEAD^{tree}"));
    scene.write({ "state.json": text }, stored.run_dir);
    const before = scene.git("rev-parse", "main");
    await scene.exits(3, ["approve", "--merge"]);
    assert.equal(scene.git("rev-parse", "main"), before);
    assert.equal((await scene.state()).waiting.panel.changed.includes("oops.txt"), lands);
  });
}

scenario("a discarded format-1 run, which has no plan, is still listed", async (scene) => {
  const stored = restore(scene, join(ROOT, "fixtures/format-1/checkpoint"));
  const aborted = { ...stored, status: "aborted", waiting: null, last_commit: stored.head };
  scene.write({ "state.json": JSON.stringify(aborted), "plan.json": "" }, stored.run_dir);
  const [listed] = JSON.parse((await scene.exits(0, ["runs", "--json"])).stdout);
  assert.deepEqual([listed.status, listed.last_commit, listed.current_phase], ["aborted", stored.head, "design"]);
});

scenario("a plan that is damaged, or from a newer release, is named and nothing is changed", async (scene) => {
  const { run_dir } = restore(scene, join(ROOT, "fixtures/format-1/checkpoint"));
  const plan = JSON.parse(scene.read("plan.json", run_dir));
  scene.write({ "plan.json": JSON.stringify({ ...plan, version: 9 }) }, run_dir);
  assert.match((await scene.exits(2, ["approve"])).stderr, /plan\.json has format version 9/);
  plan.pipeline.phases[1].steps[0].kind = "unheard-of";
  scene.write({ "plan.json": JSON.stringify(plan) }, run_dir);
  assert.match(
    (await scene.exits(1, ["approve"])).stderr,
    /plan\.json cannot be read: "pipeline\.phases\.1\.steps\.0\.kind"/,
  );
  assert.equal((await scene.state()).waiting.checkpoint, 2);
});
