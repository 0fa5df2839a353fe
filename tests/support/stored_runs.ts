import { givenCalculator } from "./calculator.ts";
import { documentStep, given } from "./scripted.ts";

/** The agent is named by a path that holds in any scene. */
const agents = { default: { kind: "command", command: ["sh", "-c", '. "$OUT/../agent.sh"'] } };
const killedAt = (scene, failpoint, args) => scene.start(args, { env: { GATEHOUSE_FAILPOINT: failpoint } }).done;

/**
 * The runs that are recorded for each released format. `given` sets the project and its agent up, `tell` leaves the run
 * where it is recorded, and `turns` are those that remain until Delivery.
 */
export const STORED_RUNS = {
  "checkpoint": {
    given: (scene) => givenCalculator(scene, "", { agents }),
    async tell(scene) {
      for (const args of [["run", "add two numbers"], ["approve"]]) await scene.exits(3, args);
    },
    turns: ["build start -", "harden harden build-1"],
    delivers: "calc.sh\nopen.sh",
  },
  "delivery": {
    given: (scene) => givenCalculator(scene, "", { agents }),
    tell: (scene) => scene.exits(3, ["run", "--express", "add two numbers"]),
    turns: [],
    delivers: "calc.sh\nopen.sh",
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
      await killedAt(scene, "commit", ["approve", "--merge"]);
    },
    turns: [],
    delivers: "doc.md",
  },
};
