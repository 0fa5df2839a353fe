import assert from "node:assert/strict";
import * as fc from "fast-check";
import { candidatesIn } from "../../../lib/run/contest.ts";
import { feedbackTakers, mayRework, modifyTargets } from "../../../lib/run/invalidate.ts";
import { next } from "../../../lib/run/next.ts";
import { reduce } from "../../../lib/run/reduce.ts";
import { initialState, nodeState, stateSchema } from "../../../lib/run/state.ts";
import {
  childrenOf,
  currentPhase,
  divisionOf,
  headOf,
  leavesOf,
  phaseNode,
  stepNode,
  stepNodes,
} from "../../../lib/run/tree.ts";

const step = fc.record({
  role: fc.constantFrom("author", "author", "command", "judge", "aside"),
  items: fc.constantFrom(null, null, "in-order", "side-by-side"),
  onFail: fc.option(fc.nat(), { freq: 2 }),
  uses: fc.boolean(),
  undoable: fc.boolean(),
  several: fc.boolean(),
});
const phase = fc.record({
  steps: fc.array(step, { minLength: 1, maxLength: 3 }),
  checkpoint: fc.boolean(),
  parallel: fc.boolean(),
  gated: fc.boolean(),
});

/** Any plan that a valid pipeline can give. */
export const anyPlan = fc.record({
  phases: fc.array(phase, { minLength: 1, maxLength: 4 }),
  limits: fc.record({ parallel: fc.integer({ min: 1, max: 3 }), rework: fc.nat(2) }),
}).map(({ phases, limits }) => {
  const earlier = [];
  let checkpoints = 0;
  const planned = phases.map(({ steps, checkpoint, parallel, gated }, number) => {
    const before = [...earlier];
    steps = steps.map(({ role, items, onFail, uses, undoable, several }, index) => {
      const finished = parallel ? before : earlier;
      const authors = finished.filter((other) => other.role === "author");
      const needed = uses && { aside: authors, judge: finished.filter((other) => other.role === "aside") }[role] || [];
      const early = role === "aside" && index > 0 && earlier.at(-1).role === "author" &&
        !needed.includes(earlier.at(-1));
      const contest = several && role === "author" && items === null && !parallel;
      const together = several && (role === "aside" || (role === "judge" && !undoable));
      earlier.push({
        attempts: contest || together ? ["x", "y"] : [],
        contest,
        id: `s${earlier.length}`,
        role,
        items: role === "author" || role === "command" ? items : null,
        onFail: role !== "aside" && onFail !== null && authors.length > 0 ? authors[onFail % authors.length].id : null,
        needs: needed.map(({ id }) => id),
        early,
        undoable: role === "judge" && undoable && needed.length > 0 && !parallel,
      });
      return earlier.at(-1);
    });
    return {
      id: `p${number}`,
      checkpoint: checkpoint ? ++checkpoints : null,
      parallel,
      gated: checkpoint && gated,
      steps,
    };
  });
  const delivery = { id: "delivery", checkpoint: checkpoints + 1, parallel: false, gated: false, steps: [] };
  return { phases: [...planned, delivery], limits };
});

/** Whether the node works apart from the run's files, as a sealer or one of several reviewers does. */
export function leavesFilesAlone({ step }) {
  return step.role === "aside" || (step.attempts.length > 0 && !step.contest);
}

/**
 * Plays a run with no git and no agent. A commit stands for the set of results that it holds, and each result remembers
 * the results that its step saw. `dice` decides every outcome, decision and crash; when it runs out, all goes well.
 */
export class Simulation {
  state = initialState({
    run_id: "run",
    goal: "goal",
    created_at: "2026-01-01T00:00:00Z",
    repository: { root: "", git_dir: "", branch: "main", base: "base", merges: [] },
    skip_all: false,
    agent: "",
    sandboxed: true,
  });
  /** Is told each change, with the state before it. */
  watchers = [];
  /** Whether agents ask questions, and the person answers them at any moment. */
  asks = false;
  commits = new Map([["base", new Set()]]);
  #stored = this.state;
  #results = 0;

  constructor(plan, dice) {
    this.plan = plan;
    this.dice = [...dice];
  }

  /** Plays until the run is delivered, and fails if that takes more than `limit` moves. */
  play(limit) {
    for (let moves = 0; this.state.status.is !== "delivered"; moves++) {
      assert.ok(moves < limit, "the run does not end");
      if (this.asks) this.#askOrAnswer();
      if (this.state.status.is === "waiting") this.#decide();
      else if (this.state.status.is !== "running") this.#record({ type: "resumed" });
      else if (this.#chance(12)) this.#crash();
      else {
        const actions = next(this.plan, this.state);
        assert.ok(actions.length > 0, "the run is stuck");
        const slots = actions.filter((action) => action.do === "work").map(({ node }) => node.id.split("@")[0]);
        assert.ok(new Set(slots).size <= this.plan.limits.parallel);
        this.#perform(actions[this.#roll(actions.length)]);
      }
    }
  }

  /** The results that are current, by the id of the step or item. */
  results() {
    const done = stepNodes(this.plan.phases).filter((node) =>
      this.#isDone(phaseNode(node.phase)) && this.#isDone(node)
    );
    return done.flatMap((node) => leavesOf(this.state, node)).filter((leaf) => this.#isDone(leaf))
      .map((leaf) => ({ leaf, ...nodeState(this.state, leaf.id).progress.output }));
  }

  #askOrAnswer() {
    const { questions, nodes } = this.state;
    const node = stepNodes(this.plan.phases).flatMap((step) => leavesOf(this.state, step))
      .findLast(({ id, step }) => step.role !== "command" && nodes[id]?.progress.is === "running");
    if (node && this.#chance(3)) {
      const asked = { question: `Question ${questions.length}?`, options: ["this", "that"] };
      this.#record({ type: "asked", node, questions: [asked], draft: false });
    } else if (questions.length > 0 && this.state.delivery.is === "unapproved" && this.#chance(5)) {
      this.#record({ type: "answered", question: 1 + this.#roll(questions.length), text: `way ${this.#roll(3)}` });
    }
  }

  #isDone({ id }) {
    return nodeState(this.state, id).progress.is === "done";
  }

  #roll(sides) {
    return (this.dice.shift() ?? 0) % sides;
  }

  #chance(oneIn) {
    return this.#roll(oneIn) === 1;
  }

  #note(change) {
    const before = this.state;
    this.state = reduce(this.plan, before, change, "2026-01-01T00:00:00Z");
    for (const watch of this.watchers) watch(change, before, this.state);
  }

  #record(change) {
    this.#note(change);
    this.#stored = this.state;
  }

  /** All that was only noted is lost, and the rest goes through JSON. */
  #crash() {
    this.state = stateSchema.parse(JSON.parse(JSON.stringify(this.#stored)));
    this.#note({ type: "rested", status: { is: "interrupted" } });
  }

  #commit(results) {
    const name = `c${this.commits.size}`;
    this.commits.set(name, new Set(results));
    return name;
  }

  #perform(action) {
    const { node, phase } = action;
    if (action.do === "prepare") this.#record({ type: "prepared", head: this.state.head });
    else if (action.do === "reset") this.#record({ type: "reset" });
    else if (action.do === "overrule") this.#record({ type: "overruled" });
    else if (action.do === "open") this.#start(node);
    else if (action.do === "close") this.#note({ type: "closed", node });
    else if (action.do === "work") this.#work(node);
    else if (action.do === "join") this.#join(node);
    else if (action.do === "rank") this.#rank(node);
    else if (action.do === "rework") this.#record({ type: "rework", node });
    else if (action.do === "fail") this.#record({ type: "rested", status: { is: "failed", failure: action.failure } });
    else if (action.do === "deliver") this.#record({ type: "rested", status: { is: "delivered" } });
    else if (action.do === "pass" || (action.do === "gate" && !this.#chance(2))) this.#note({ type: "passed", phase });
    else {
      const panel = {
        title: "",
        artifacts: [],
        rows: [],
        duration_ms: 0,
        flags: [],
        gates: [],
        notes: [],
        findings: [],
      };
      const shown = {
        checkpoint: phase.checkpoint,
        delivery: phase.id === "delivery",
        choices: [],
        tree: "",
        presented_at: "",
      };
      const confidence = { level: "high", reasons: [] };
      this.#record({ type: "presented", waiting: { ...shown, presentation: 1, panel: { ...panel, confidence } } });
    }
  }

  #start(node) {
    const own = nodeState(this.state, node.id);
    if (own.request?.follows !== null && node.phase.id !== "delivery" && !node.attempt && this.#chance(8)) {
      return this.#record({ type: "skipped", node });
    }
    const listed = ["a", "b", "c"].slice(0, 3 - this.#roll(4));
    const items = divisionOf(node) === "items" ? [...new Set([...own.items ?? [], ...listed])] : undefined;
    this.#note({ type: "started", node, items });
  }

  #work(node) {
    if (nodeState(this.state, node.id).progress.is === "pending") return this.#start(node);
    const failure = { step: node.id, message: "no", findings: [], last_words: "" };
    if (this.#chance(10)) return this.#record({ type: "failed", node, failure });
    const { needs, undoable, onFail } = node.step;
    const from = headOf(this.state, node);
    const needed = needs.flatMap((id) => leavesOf(this.state, stepNode(this.plan, id)))
      .flatMap(({ id }) => nodeState(this.state, id).progress.output?.name ?? []);
    const { request, previous } = nodeState(this.state, node.id);
    const output = request?.reason === "recheck"
      ? previous
      : { name: `${node.id}#${this.#results++}`, saw: [...this.commits.get(from), ...needed] };
    const to = leavesFilesAlone(node) ? null : this.#commit([...this.commits.get(from), output.name]);
    const loops = undoable && onFail === null && nodeState(this.state, node.id).reworks < 3;
    const objects = (loops || mayRework(this.plan, this.state, node)) && this.#roll(3) > 0;
    const rechecks = loops && this.#isDone(stepNode(this.plan, needs.at(-1))) && this.#chance(2);
    const reason = rechecks ? "recheck" : loops ? "harden" : "rework";
    const change_request = objects ? { reason, text: "fix it", follows: null } : null;
    this.#record({
      type: "step",
      node,
      to,
      output,
      results: [],
      change_request,
      revised: !this.#chance(5),
      undone: false,
    });
  }

  #rank(node) {
    const entries = childrenOf(this.state, node)
      .map(({ id, attempt }) => ({ attempt, commit: nodeState(this.state, id).progress.to ?? null, summary: "" }));
    const finished = entries.filter(({ commit }) => commit !== null);
    const chosen = finished[this.#roll(finished.length)].attempt;
    this.#record({
      type: "ranked",
      node,
      ranking: { from: this.state.head, chosen, entries, failed_by_all: [], outdated: false },
    });
  }

  #join(node) {
    const { from, head } = this.state.lanes[node.id];
    const ours = headOf(this.state, node.parent);
    if (ours !== from && this.#chance(3)) return this.#record({ type: "conflicted", node });
    this.#record({
      type: "joined",
      node,
      commit: this.#commit([...this.commits.get(ours), ...this.commits.get(head)]),
    });
  }

  #decide() {
    const { plan, state } = this;
    const phase = currentPhase(plan, state);
    const takers = feedbackTakers(plan, state);
    const reached = plan.phases.filter((phase) => nodeState(state, phaseNode(phase).id).began !== null);
    const choice = ["approve", "modify", "name", "skip", "rewind", "pick"][this.#roll(6)];
    const other = candidatesIn(plan, state).find((candidate) =>
      !candidate.chosen && candidate.to && !candidate.outdated
    );
    if (choice === "pick" && other) return this.#record({ type: "picked", node: other.node });
    if (choice === "rewind") {
      const to = reached[this.#roll(reached.length)];
      return this.#record({ type: "rewound", phase: to, head: nodeState(state, phaseNode(to).id).began });
    }
    if ((choice === "modify" || choice === "name") && takers.length > 0) {
      const named = choice === "name" ? takers[this.#roll(takers.length)].id : undefined;
      const targets = modifyTargets(plan, state, phase, named);
      return this.#record({ type: "decision", choice: "modify", feedback: "change it", targets });
    }
    this.#record({
      type: "decision",
      choice: choice === "skip" && phase.id !== "delivery" ? "skip" : "approve",
      phase,
    });
  }
}
