// Drives a run of a random pipeline through random things that people do, on real git, and checks what lands.

import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import { join } from "node:path";
import * as fc from "fast-check";
import { given } from "./scripted.ts";
import { Scene } from "./scene.ts";

/** Every turn writes a file whose name is its content, and a line of the shared file. It keeps both sides of a conflict. */
const AGENT = `
sed '/^[<=>]\\{7\\}/d' shared.txt > shared.new; mv shared.new shared.txt
name=$step-$turn-$(date +%s%N); echo $name > $name.txt; echo $name >> "$OUT/written"
[ $step != s0 ] || [ $reason = resolve ] || echo $name >> shared.txt
put .gatehouse/BUILD.md "# Summary\\n\\n$name\\n\\n# Tests\\n\\nNone.\\n"
`;

/** The source of a checkout, as one word. */
const DIGEST = "grep '' *.txt | sort | cksum | tr -d ' '";
const check = (id) => `echo "${id} $(${DIGEST})" >> "$OUT/checked"`;

const SHAPES = {
  single: (id) => ({ steps: [{ id, prompt: "Write.", checks: [check(id)] }] }),
  tested: (id) => ({ steps: [{ id, prompt: "Write." }, { id: `${id}t`, run: check(id), on_fail: id }] }),
  lanes: (id) => ({
    parallel: true,
    steps: [{ id, prompt: "Write.", checks: [check(id)] }, { id: `${id}b`, prompt: "Write." }],
  }),
  contest: (id) => ({ steps: [{ id, uses: "build", agents: ["builder", "builder2"], checks: [check(id)] }] }),
};

const ACTIONS = [
  "edit",
  "commit",
  "move",
  "clash",
  "rewrite",
  "update",
  "pick",
  "rewind",
  "export",
  "gc",
  "modify",
  "approve",
];

const anyStory = fc.record({
  phases: fc.array(fc.record({ shape: fc.constantFrom(...Object.keys(SHAPES)), checkpoint: fc.boolean() }), {
    minLength: 1,
    maxLength: 3,
  }),
  actions: fc.tuple(fc.shuffledSubarray([...ACTIONS, "move", "update"], { minLength: 11 }), fc.nat(11))
    .map(([actions, roll]) => actions.map((action, index) => ({ action, roll: roll + index }))),
});

/** The stories that a seed gives. */
export function randomStories(seed, count) {
  return fc.sample(anyStory, { seed, numRuns: count, unbiased: true });
}

/** Plays a story to its Delivery in a scene of its own. Gives the actions that had an effect. */
export async function playStory(story) {
  const scene = new Scene({ "shared.txt": "first\n" });
  const player = new Player(scene, story.phases);
  try {
    await player.play(story.actions);
    return player.done;
  } catch (error) {
    throw new Error(`${error.message}\nafter ${player.done.join(", ")} in ${JSON.stringify(story.phases)}`, {
      cause: error,
    });
  } finally {
    await scene.dispose();
  }
}

class Player {
  done = [];
  /** All that Gatehouse has printed, and each attempt that a status has offered. */
  said = "";
  /** What the person has written in the worktree, and the files of the target's commits that still stand or are gone. */
  edits = [];
  theirs = [];
  removed = [];

  constructor(scene, phases) {
    this.scene = scene;
    this.phases = phases;
    scene.allow("cksum");
    given(scene, AGENT, {
      phases: phases.map(({ shape, checkpoint }, index) => ({
        id: `p${index}`,
        checkpoint,
        ...SHAPES[shape](`s${index}`),
      })),
      workspace: { sandbox: "off", test: `${check("tests")}; echo ok 1 all` },
    });
  }

  async play(actions) {
    await this.#gatehouse("run", "a goal");
    for (const { action, roll } of actions) if (await this[action](roll) !== false) this.done.push(action);
    for (let tries = 0; this.state.status !== "delivered"; tries++) {
      assert.ok(tries < 12, `it is never delivered: ${this.said.slice(-1500)}`);
      const { waiting, delivery } = this.state;
      if (!waiting.delivery) await this.#gatehouse("approve");
      else if (delivery.outlook.is === "conflicts" || waiting.panel.blocked) await this.#gatehouse("update");
      else {
        const shown = waiting;
        await this.#gatehouse("approve", "--merge", ...actions[0].roll % 2 ? ["--when-green"] : []);
        if (this.state.status === "delivered") this.#judge(shown);
      }
    }
  }

  edit() {
    const name = `edit-${this.edits.length}`;
    this.edits.push(name);
    this.scene.write({ [`${name}.txt`]: `${name}\n` }, this.state.worktree_path);
  }

  commit() {
    this.edit();
    this.scene.git("-C", this.state.worktree_path, "add", "*.txt");
    this.scene.git("-C", this.state.worktree_path, "commit", "-qm", "By hand");
  }

  move(_roll, more = {}) {
    const name = `theirs-${this.done.length}.txt`;
    this.theirs.push(name);
    this.scene.commit({ [name]: "theirs\n", ...more });
  }

  clash(roll) {
    this.move(roll, { "shared.txt": `${this.scene.read("shared.txt")}line ${this.done.length}\n` });
  }

  rewrite() {
    if (this.theirs.length === 0) return false;
    this.removed.push(this.theirs.pop());
    this.scene.git("reset", "-q", "--hard", "HEAD^");
  }

  update() {
    return this.#gatehouse("update");
  }

  pick() {
    const other = this.state.candidates.find(({ chosen, to, outdated }) => !chosen && to && !outdated);
    return other ? this.#gatehouse("pick", `${other.step}@${other.agent}`) : false;
  }

  rewind(roll) {
    const reached = this.state.phases.filter(({ status, steps }) => status !== "pending" && steps.length > 0);
    return this.#gatehouse("rewind", "--to", reached[roll % reached.length].id);
  }

  async export() {
    const file = join(this.scene.dir, "run.bundle");
    await this.scene.exits(0, ["export", file]);
    await this.scene.exits(0, ["clean", this.state.run_id]);
    this.scene.git("gc", "-q", "--prune=now");
    await this.#gatehouse("import", file);
  }

  gc() {
    this.scene.git("reflog", "expire", "--expire=now", "--all");
    this.scene.git("gc", "-q", "--prune=now");
  }

  modify(roll) {
    const takers = this.state.phases.flatMap(({ steps }) => steps).filter(({ feedback }) => feedback);
    return this.#gatehouse("modify", "--step", takers[roll % takers.length].id, "more");
  }

  approve() {
    return this.state.waiting.delivery ? false : this.#gatehouse("approve");
  }

  /** Runs a command, which must succeed, and takes the run on to where it waits or is delivered. */
  async #gatehouse(...args) {
    const { code, output } = await this.scene.start(args).done;
    assert.ok(code === 0 || code === 3, `${args.join(" ")}: ${output}`);
    this.state = await this.scene.state();
    this.said += output + this.state.candidates.map(({ to }) => `\nattempt ${to}\n`).join("");
    if (this.state.status === "interrupted") await this.#gatehouse("resume");
  }

  #judge({ panel, tree }) {
    const { scene } = this;
    const landed = scene.git("show", "--name-only", "--format=", "main").split("\n");
    assert.deepEqual(landed, panel.changed.toSorted(), "what landed is not what the panel showed");
    for (const path of landed.filter((path) => path !== "shared.txt")) {
      assert.equal(scene.git("rev-parse", `main:${path}`), scene.git("rev-parse", `${tree}:${path}`), path);
    }
    for (const path of this.theirs) assert.ok(scene.exists(path), `${path} was taken off main`);
    for (const path of this.removed) assert.ok(!scene.exists(path), `${path} came back`);
    assert.doesNotMatch(scene.read("shared.txt"), /^[<=>]{7}/m);

    const digest = execFileSync("sh", ["-c", DIGEST], { cwd: scene.repo, env: scene.env, encoding: "utf8" }).trim();
    const checked = scene.read("checked", scene.out).split("\n");
    for (const id of ["tests", ...this.phases.map((_, index) => `s${index}`)]) {
      assert.ok(checked.includes(`${id} ${digest}`), `the check ${id} never ran on what landed`);
    }

    this.gc();
    const named = [...new Set(this.said.match(/refs\/gatehouse\/[\w/-]+|(?<=^attempt )[0-9a-f]+/gm))];
    const kept = scene.git("log", "-m", "--name-only", "--format=", "main", ...named).split("\n");
    for (const name of [...scene.read("written", scene.out).trim().split("\n"), ...this.edits]) {
      assert.ok(kept.includes(`${name}.txt`), `${name} is neither on main nor under a ref that was named`);
    }
  }
}
