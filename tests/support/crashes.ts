import assert from "node:assert/strict";
import { existsSync, readdirSync } from "node:fs";
import { join } from "node:path";
import { givenCalculator } from "./calculator.ts";
import { given, turns } from "./scripted.ts";

const FEEDBACK = "name the error cases";

/**
 * A Full run with one of everything: a salvage, a repair, a Modify, a hardening cycle that is
 * undone and one that works. What the agent does depends on its prompt and never on the turn's number, so a turn that a
 * crash makes it repeat has the same result. Progress is stored only in the middle of a turn, so the agent stays in
 * one when `CRASH_AT` says that the crash comes there.
 */
export function givenEventfulRun(scene, config = {}) {
  givenCalculator(
    scene,
    `prd-*)
      case $CRASH_AT in progress*) spend 5; hang ;; esac
      if grep -q "${FEEDBACK}" "$OUT/prompt-prd-$turn"; then aside revised_prd; elif [ $reason = repair ]; then aside prd
      else aside wrong_prd; spend 5; cutoff; fi ;;
    arch-*) aside arch ;;
    harden-*) if grep -q "Already tried" "$OUT/prompt-harden-$turn"; then aside calc right; else aside calc worse; fi ;;`,
    config,
  );
}

/**
 * A run with a rework, steps side by side of which one conflicts, and items side by side. Here too, a turn that is
 * repeated has the same result.
 */
export function givenLoopingRun(scene, config = {}) {
  scene.commit({ "list.txt": "start\n", "in/x.txt": "x", "in/y.txt": "y" });
  const writes = (id, path, fields) => ({ id, prompt: "Write it.", artifacts: [path], ...fields });
  const script = `whole() { cat > .gatehouse-$step && mv .gatehouse-$step "$1"; }
    case $step in
      draft) if grep -q "Sent back" "$OUT/prompt-draft-$turn" || grep -qs mended draft.txt; then echo mended; else echo rough; fi | whole draft.txt ;;
      each) echo done | whole "$GATEHOUSE_ITEM_STEM.txt" ;;
      *) { git show HEAD:list.txt; echo $step; } | whole list.txt ;;
    esac`;
  const each = writes("each", "{{item_stem}}.txt", { for_each: "in/*", parallel: true });
  const phases = [
    {
      id: "loop",
      checkpoint: false,
      steps: [writes("draft", "draft.txt"), { id: "lint", run: "grep mended draft.txt", on_fail: "draft" }],
    },
    { id: "lanes", checkpoint: false, parallel: true, steps: [writes("a", "list.txt"), writes("b", "list.txt"), each] },
  ];
  given(scene, script, { phases, ...config });
}

/** Fails unless the looping run has landed once, with each step's work in it once, and has left nothing behind. */
export function assertLooped(scene) {
  assert.equal(scene.git("rev-list", "--count", "main"), "4");
  assert.equal(scene.git("show", "--name-only", "--format=", "main"), "draft.txt\nlist.txt\nx.txt\ny.txt");
  assert.deepEqual(["draft.txt", "list.txt"].map((path) => scene.read(path)), ["mended\n", "start\na\nb\n"]);
  assertNothingLeft(scene);
}

/** The command that a person who wants the eventful run merged gives next; null once it is. */
export function nextCommand(state) {
  if (!state) return ["run", "add two numbers"];
  if (state.status === "delivered") return null;
  if (state.status === "interrupted") return ["resume"];
  assert.equal(state.status, "waiting", JSON.stringify(state.failure));
  assert.equal(state.delivery.obstacle, null);
  if (state.waiting.delivery) return ["approve", "--merge"];
  if (state.waiting.checkpoint === 1) return state.checkpoints[1] ? ["approve"] : ["modify", FEEDBACK];
  return ["skip"];
}

/** The scene's one run, as `runs` lists it; undefined if there is none. */
export async function onlyRun(scene) {
  const runs = JSON.parse((await scene.exits(0, ["runs", "--json"])).stdout);
  assert.ok(runs.length <= 1, "a run was doubled");
  return runs[0];
}

/** Watches the states that a run is found in after crashes, and fails if one of them undoes an earlier one. */
export class Witness {
  #done = new Map();
  #decisions = 0;

  saw(state) {
    if (!state) return;
    const decisions = Object.values(state.checkpoints).reduce((sum, { history }) => sum + 1 + history.length, 0);
    assert.ok(decisions >= this.#decisions, "a decision was lost");
    this.#decisions = decisions;
    for (const { id, status, turns } of state.phases.flatMap(({ steps }) => steps)) {
      // The Modify rightly runs the first step again, and the recheck the seal and the measuring after it.
      const isRechecked = ["seal", "validate"].includes(id) && state.gap_score === 0;
      const key = id === "prd" ? `prd ${Boolean(state.checkpoints[1])}` : `${id} ${isRechecked}`;
      if (isRechecked && state.waiting === null) continue;
      if (this.#done.has(key)) assert.deepEqual([status, turns], ["done", this.#done.get(key)], `${id} ran again`);
      if (status === "done") this.#done.set(key, turns);
    }
  }
}

/** Fails unless the eventful run has ended exactly as it does without a crash, and has left nothing behind. */
export function assertSameResult(scene, state, commitsBefore = 2) {
  assert.equal(scene.git("rev-list", "--count", "main"), String(commitsBefore + 1));
  assert.equal(scene.git("rev-parse", "main"), state.delivery.commit);
  assert.equal(scene.git("show", "--name-only", "--format=", "main"), "calc.sh\nopen.sh");
  assert.equal(scene.read("calc.sh"), scene.read("calc-right", scene.out));
  assert.match(scene.read("artifacts/.gatehouse/PRD.md", state.run_dir), /- revised/);
  assert.deepEqual(state.checkpoints[1].history.map(({ feedback }) => feedback), [FEEDBACK]);
  assert.match(scene.read("artifacts/.gatehouse/GAP-REPORT.md", state.run_dir), /2 cycles[^]*then 75%[^]*then 0%/);
  assert.ok(state.usage.repairs >= 1 && state.usage.turns >= turns(scene).length, "a budget was reset");
  assertNothingLeft(scene);
}

/** Fails if a delivered run has left a branch, a checkout or a process behind, or the person's checkout unclean. */
export function assertNothingLeft(scene) {
  assert.equal(scene.git("status", "--porcelain"), "");
  assert.equal(scene.git("branch", "--format=%(refname:short)"), "main");
  assert.equal(scene.git("worktree", "list").split("\n").length, 1);
  const worktrees = join(scene.env.GATEHOUSE_HOME, "worktrees");
  assert.deepEqual(existsSync(worktrees) ? readdirSync(worktrees) : [], []);
  assert.deepEqual(scene.processes(), []);
}
