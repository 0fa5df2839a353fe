import assert from "node:assert/strict";
import { existsSync, readdirSync } from "node:fs";
import { join } from "node:path";
import { givenCalculator } from "./calculator.ts";
import { turns } from "./scripted.ts";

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
      // The Modify rightly runs the first step again.
      const key = id === "prd" ? `prd ${Boolean(state.checkpoints[1])}` : id;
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
  assert.equal(scene.git("status", "--porcelain"), "");
  assert.match(scene.read("artifacts/.gatehouse/PRD.md", state.run_dir), /- revised/);
  assert.deepEqual(state.checkpoints[1].history.map(({ feedback }) => feedback), [FEEDBACK]);
  assert.match(scene.read("artifacts/.gatehouse/GAP-REPORT.md", state.run_dir), /2 cycles[^]*then 75%[^]*then 0%/);
  assert.ok(state.usage.repairs >= 1 && state.usage.turns >= turns(scene).length, "a budget was reset");
  assert.equal(scene.git("branch", "--format=%(refname:short)"), "main");
  assert.equal(scene.git("worktree", "list").split("\n").length, 1);
  const worktrees = join(scene.env.GATEHOUSE_HOME, "worktrees");
  assert.deepEqual(existsSync(worktrees) ? readdirSync(worktrees) : [], []);
  assert.deepEqual(scene.processes(), []);
}
