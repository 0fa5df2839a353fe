import assert from "node:assert/strict";
import { spawnSync } from "node:child_process";
import { join } from "node:path";
import { givenCalculator } from "./calculator.ts";
import { protectedOrigin } from "./delivery.ts";
import { until } from "./scene.ts";
import { documentStep, given, panelText, promptOf } from "./scripted.ts";

/** The agent is named by a path that holds in any scene. */
const agent = { kind: "command", command: ["sh", "-c", '. "$OUT/../agent.sh"'] };
const agents = { default: agent };
const killedAt = (scene, failpoint, args) => scene.start(args, { env: { GATEHOUSE_FAILPOINT: failpoint } }).done;
const CALCULATOR = "calc.sh\nopen.sh";
const COMMENTS = [["calc.sh", "Keep the sign."], ["open.sh", "Try a negative number."]];

/** A turn that never ends while the run is recorded. */
const HOLD = '[ ! -e "$OUT/recording" ] || hang';

/** Leaves a Full run at the checkpoint after its build, with comments that Modify has not sent yet. */
async function commented(scene) {
  await scene.exits(3, ["run", "add two numbers"]);
  for (let phase = 0; phase < 2; phase++) await scene.exits(3, ["approve"]);
  await scene.exits(0, ["comment", "calc.sh:1", "Keep the sign."]);
  await scene.exits(0, ["comment", "open.sh", "Try a negative number."]);
}

async function sendComments(scene) {
  const comments = JSON.parse((await scene.exits(0, ["comments", "--json"])).stdout);
  assert.deepEqual(comments.map(({ path, text }) => [path, text]), COMMENTS);
  await scene.exits(3, ["modify", "See the comments."]);
  assert.match(promptOf(scene, "build", 2), /calc\.sh:1[^]*Keep the sign\.[^]*Try a negative number\./);
}

/** Kills every process of the scene, as a power cut would. */
async function killAll(scene) {
  await until(() => {
    const pids = scene.pids();
    if (pids.length > 0) spawnSync("kill", ["-KILL", ...pids]);
    return pids.length === 0;
  });
}

/**
 * The runs that are recorded for each released format from `since` on. `given` sets the project and its agent up, and
 * `tell` leaves the run where it is recorded. Once it is restored, `opened` checks what is particular to it, and may
 * answer its checkpoint. `turns` are those that remain until Delivery. It `delivers` these files `to` a branch, by
 * default main, and `delivered` checks the rest.
 */
export const STORED_RUNS = {
  "checkpoint": {
    given: (scene) => givenCalculator(scene, "", { agents }),
    async tell(scene) {
      for (const args of [["run", "add two numbers"], ["approve"]]) await scene.exits(3, args);
    },
    turns: ["build start -", "harden harden build-1"],
    delivers: CALCULATOR,
  },
  "delivery": {
    given: (scene) => givenCalculator(scene, "", { agents }),
    tell: (scene) => scene.exits(3, ["run", "--express", "add two numbers"]),
    opened: async (scene) => assert.match(panelText(await scene.state()), /gap 25% before, 0% after 1 cycle/),
    turns: [],
    delivers: CALCULATOR,
  },
  "failed": {
    given: (scene) =>
      given(scene, "if [ $turn -le 3 ]; then wrong; else good; fi", {
        agents,
        phases: [documentStep("doc", { checks: ["touch litter"] })],
      }),
    tell: (scene) => scene.exits(1, ["run", "write a document"]),
    turns: ["doc repair doc-1"],
    delivers: "doc.md",
  },
  "for-each": {
    given(scene) {
      scene.commit({ "in/a.txt": "a", "in/b.txt": "b", "in/c.txt": "c" });
      const phases = [documentStep("doc", { for_each: "in/*.txt", artifacts: ["{{item_stem}}.md"] })];
      given(scene, 'good "$GATEHOUSE_ITEM_STEM.md"', { agents, phases });
    },
    tell: (scene) => killedAt(scene, "turn:2", ["run", "describe each file"]),
    turns: ["doc retry -", "doc start -"],
    delivers: "a.md\nb.md\nc.md",
  },
  "approved": {
    given: (scene) => given(scene, "good", { agents }),
    async tell(scene) {
      await scene.exits(3, ["run", "--skip-all", "write a document"]);
      await killedAt(scene, "delivery:2", ["approve", "--merge"]);
    },
    turns: [],
    delivers: "doc.md",
  },
  "comments": {
    since: 2,
    given: (scene) => givenCalculator(scene, "build-2) build right ;;", { agents }),
    tell: commented,
    opened: sendComments,
    turns: ["build modify build-1"],
    delivers: CALCULATOR,
  },
  "exported": {
    since: 2,
    given: (scene) => givenCalculator(scene, "build-2) build right ;;", { agents }),
    async tell(scene) {
      await commented(scene);
      await scene.exits(0, ["export", join(scene.dir, "export.bundle")]);
    },
    opened: sendComments,
    turns: ["build modify -"],
    delivers: CALCULATOR,
  },
  "lanes": {
    since: 2,
    given(scene) {
      const script =
        `if [ $step-$turn = b-1 ]; then put draft.md 'Half done.\\n'; finish fatal ',"message":"no"'; else good; fi`;
      const steps = ["a", "b"].map((id) => documentStep(id));
      given(scene, script, { agents, phases: [{ id: "both", parallel: true, steps }] });
    },
    tell: (scene) => scene.exits(1, ["run", "write two documents"]),
    turns: ["b retry b-1"],
    delivers: "a.md\nb.md\ndraft.md",
    delivered: (scene) => assert.equal(scene.read("draft.md"), "Half done.\n"),
  },
  "contest": {
    since: 2,
    given(scene) {
      const builder = (name) => ({ ...agent, command: ["sh", "-c", `calc=${name}; ${agent.command[2]}`] });
      givenCalculator(scene, "build-*) build $calc ;;", {
        agents: { ...agents, right: builder("right"), flawed: builder("flawed") },
        phases: [
          { id: "seal", uses: "seal", checkpoint: false },
          { id: "build", uses: "build", agents: ["flawed", "right"] },
          { id: "harden", uses: "harden", checkpoint: false },
        ],
      });
    },
    tell: (scene) => scene.exits(3, ["run", "add two numbers"]),
    async opened(scene) {
      const { stdout } = await scene.exits(0, ["diff", "--agent", "flawed"]);
      assert.ok(stdout.includes(scene.read("calc-flawed", scene.out)));
      await scene.exits(3, ["pick", "flawed"]);
    },
    turns: ["harden harden build-2"],
    delivers: CALCULATOR,
  },
  "delivered": {
    since: 2,
    given: (scene) => given(scene, "good", { agents }),
    async tell(scene) {
      await scene.exits(3, ["run", "--skip-all", "write a document"]);
      await scene.exits(0, ["approve", "--merge"]);
    },
    turns: [],
    delivers: "doc.md",
  },
  "queued": {
    since: 2,
    given: (scene) => given(scene, `${HOLD}; good`, { agents, limits: { runs: 1 } }),
    async tell(scene) {
      for (const goal of ["go first", "write a document"]) await scene.exits(0, ["run", "--queue", goal]);
      await until(() => scene.exists("hanging", scene.out));
      await killAll(scene);
    },
    turns: ["doc start -"],
    delivers: "doc.md",
  },
  "pushed": {
    since: 2,
    given(scene) {
      given(scene, "good", { agents, delivery: { then: '[ ! -e "$OUT/recording" ] && touch "$OUT/then"' } });
      protectedOrigin(scene);
    },
    async tell(scene) {
      await scene.exits(3, ["run", "--skip-all", "write a document"]);
      await scene.exits(1, ["approve", "--branch", "agent/doc", "--push", "origin"]);
    },
    turns: [],
    delivers: "doc.md",
    to: "agent/doc",
    delivered(scene, stored) {
      assert.ok(scene.exists("then", scene.out));
      assert.equal(scene.git("-C", join(scene.out, "origin"), "rev-parse", "agent/doc"), stored.delivery.commit);
      assert.equal(scene.git("rev-parse", "agent/doc"), stored.delivery.commit);
    },
  },
  "moved": {
    since: 2,
    given: (scene) => givenCalculator(scene, "", { agents }),
    async tell(scene) {
      await scene.exits(3, ["run", "--express", "add two numbers"]);
      scene.commit({ "theirs.txt": "Someone else's work.\n" });
      await scene.exits(3, ["approve", "--merge"]);
    },
    turns: [],
    delivers: CALCULATOR,
    delivered: (scene, stored) => assert.equal(scene.git("rev-parse", "main^"), stored.delivery.checked_on),
  },
  "interrupted": {
    since: 2,
    given: (scene) =>
      givenCalculator(scene, `build-1) put notes.txt 'Half done.\\n'; ${HOLD} ;; build-*) build right ;;`, { agents }),
    async tell(scene) {
      const { done } = scene.start(["run", "--express", "add two numbers"]);
      await until(() => scene.exists("hanging", scene.out));
      await killAll(scene);
      await done;
    },
    turns: ["build repair build-1"],
    delivers: "calc.sh\nnotes.txt\nopen.sh",
  },
};
