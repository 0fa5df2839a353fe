import assert from "node:assert/strict";
import * as fc from "fast-check";
import { candidatesIn } from "../../lib/run/contest.ts";
import { nodeState } from "../../lib/run/state.ts";
import { leavesOf, phaseNode, stepNodes } from "../../lib/run/tree.ts";
import { anyPlan, leavesFilesAlone, Simulation } from "./support/simulation.ts";

const dice = fc.array(fc.nat(119), { maxLength: 400, size: "max" });

/** Plays random runs to their end, with the watcher that `watcherFor` makes for each. Gives how often it had a case. */
async function forAnyRun(watcherFor) {
  let cases = 0;
  const property = fc.property(anyPlan, dice, (plan, rolls) => {
    const simulation = new Simulation(plan, rolls);
    const watch = watcherFor(simulation);
    simulation.watchers.push((...args) => cases += Number(watch(...args) === true));
    simulation.play(2000);
  });
  await fc.assert(property, { seed: 12, numRuns: 300 });
  assert.ok(cases > 100, `only ${cases} cases came up`);
}

Deno.test("a run always ends, whatever its steps do and wherever it crashes", () =>
  forAnyRun(() => (change) => change.type === "rework" || change.type === "conflicted"));

Deno.test("no checkpoint is passed without a decision, and nothing is delivered without an approval", () =>
  forAnyRun(({ plan }) => {
    let skipping = false, approved = false;
    return (change, before, after) => {
      if (change.type === "decision") {
        [skipping, approved] = [skipping || change.choice === "skip", change.phase?.id === "delivery"];
      }
      if (change.type === "passed") assert.ok(change.phase.checkpoint === null || (skipping && before.skip_all));
      if (change.type !== "passed" && change.type !== "decision") {
        assert.ok(after.passed.every((id) => before.passed.includes(id)));
      }
      if (after.status.is !== "delivered") return false;
      assert.ok(approved);
      for (const phase of plan.phases.filter(({ checkpoint }) => checkpoint !== null)) {
        const ran = nodeState(after, phaseNode(phase).id).progress.is !== "skipped";
        assert.ok(!ran || ["approved", "skipped"].includes(after.checkpoints[phase.checkpoint]?.status), phase.id);
      }
      return true;
    };
  }));

Deno.test("a finished step runs again only after something at or before it was revised", () =>
  forAnyRun(({ plan }) => {
    const steps = stepNodes(plan.phases);
    const place = (id) => steps.findIndex((node) => node.id === id.split(/[:@]/)[0]);
    const finished = new Set();
    const release = (free) => [...finished].filter(free).forEach((id) => finished.delete(id));
    return (change, before) => {
      const { type, node } = change;
      if (type === "step") {
        assert.ok(!finished.has(node.id), `${node.id} ran twice`);
        finished.add(node.id);
      } else if (type === "conflicted") release((id) => id === node.id || place(id) === place(node.id) && !node.item);
      else if (type === "picked") release((id) => place(id) > place(node.id));
      else if (type === "rework" && nodeState(before, node.id).progress.change_request?.reason === "recheck") {
        release((id) => id === node.id || place(id) === place(node.step.needs.at(-1)));
      } else if (type === "rework") release((id) => place(id) >= place(node.step.onFail ?? node.id));
      else if (type === "rewound") {
        release((id) => plan.phases.indexOf(steps[place(id)].phase) >= plan.phases.indexOf(change.phase));
      } else if (change.choice === "modify") release((id) => place(id) >= place(change.targets[0].id));
      return type === "step";
    };
  }));

Deno.test("at a checkpoint, every result has seen the current result of each step that it depends on", () =>
  forAnyRun(upToDate));

Deno.test("that holds too when answers come at any moment, and none that was sent is still untold at a checkpoint", () =>
  forAnyRun((simulation) => {
    simulation.asks = true;
    const check = upToDate(simulation);
    return (change, before, after) => {
      check(change, before, after);
      if (change.type === "presented") {
        // An attempt that has lost is told only if it is picked.
        const losers = candidatesIn(simulation.plan, after).filter(({ chosen }) => !chosen).map(({ node }) => node.id);
        assert.deepEqual(after.questions.flatMap(({ untold }) => untold).filter((id) => !losers.includes(id)), []);
      }
      return change.type === "overruled";
    };
  }));

function upToDate(simulation) {
  return (change, _, after) => {
    if (change.type !== "presented") return false;
    const results = simulation.results();
    const head = simulation.commits.get(after.head);
    results.forEach(({ leaf, name, saw }, index) => {
      if (!leavesFilesAlone(leaf)) assert.ok(head.has(name), `${name} is not in the head`);
      for (const earlier of results.slice(0, index)) {
        const beside = earlier.leaf.step === leaf.step
          ? leaf.step.items !== "in-order"
          : earlier.leaf.phase === leaf.phase && leaf.phase.parallel;
        const throughFiles = leaf.step.role !== "aside" && !leavesFilesAlone(earlier.leaf) && !beside;
        if (throughFiles || leaf.step.needs.includes(earlier.leaf.step.id)) {
          assert.ok(saw.includes(earlier.name), `${name} has not seen ${earlier.name}`);
        }
      }
    });
    return results.length > 1;
  };
}

Deno.test("a person's feedback is answered before the next checkpoint", () =>
  forAnyRun(() => {
    let owed = new Set();
    return (change, before) => {
      if (change.choice === "modify") {
        const leaves = change.targets.flatMap((target) => leavesOf(before, target));
        owed = new Set(leaves.map(({ id }) => id).filter((id) => nodeState(before, id).progress.is === "done"));
      }
      if (change.type === "step" && nodeState(before, change.node.id).request?.text === "change it") {
        return owed.delete(change.node.id);
      }
      if (change.type === "presented") assert.deepEqual([...owed], []);
      return false;
    };
  }));
