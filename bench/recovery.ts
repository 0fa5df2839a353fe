import { spawnSync } from "node:child_process";
import { rmSync } from "node:fs";
import { join } from "node:path";
import { Scene } from "../tests/support/scene.ts";
import { given, turns } from "../tests/support/scripted.ts";
import type { Figure } from "./figure.ts";

// Each cell scripts a step's first turn. Every later turn writes a valid file and exits 0, so the right outcome is
// always a step that is accepted with a valid file. Any other is wrong.

const ENDINGS = {
  "finished": "finish stop",
  "cut off, exit 0": "cutoff",
  "crashed, exit 1": "exit 1",
  "rate limit, exit 1": `finish rate-limit ',"retry_after":0'; exit 1`,
};
const FILES = { "valid": "good", "wrong headings": "wrong", "old, touched": "touch doc.md", "none": "true" };
const OLD = "# Scope\n\nOld.\n\n# Risks\n\nOld.\n";
/** As many turns as Gatehouse's default of one retry allows. */
const ATTEMPTS = 2;

/** Runs the agent once in the checkout, without Gatehouse. */
function bareTurn(scene: Scene, turn: number): { exited: boolean; finished: boolean } {
  const env = { ...scene.env, GATEHOUSE_STEP: "doc", GATEHOUSE_TURN: String(turn), GATEHOUSE_REASON: "start" };
  const { status, stdout } = spawnSync("sh", [join(scene.dir, "agent.sh")], { cwd: scene.repo, env, encoding: "utf8" });
  return { exited: status === 0, finished: status === 0 && !/"reason":"(?!stop)/.test(stdout) };
}

function hasValidFile(scene: Scene, dir: string = scene.repo): boolean {
  return scene.exists("doc.md", dir) && /^# Scope\n\nTurn/.test(scene.read("doc.md", dir));
}

/** Each says whether it ended rightly. */
const HARNESSES: Record<string, (scene: Scene) => boolean | Promise<boolean>> = {
  "Gatehouse": async (scene) =>
    (await scene.start(["run", "a goal"]).done).code === 3 && hasValidFile(scene, (await scene.state()).worktree_path),
  // One turn: exit 0 is success, and anything else is failure.
  "trust the exit code": (scene) => bareTurn(scene, 1).exited && hasValidFile(scene),
  // A turn that did not finish is thrown away and begun again; one that finished is believed.
  "start the step again": (scene) => {
    for (let turn = 1; turn <= ATTEMPTS; turn++) {
      if (bareTurn(scene, turn).finished) return hasValidFile(scene);
      rmSync(join(scene.repo, "doc.md"), { force: true });
      scene.git("checkout", "--", ".");
    }
    return false;
  },
};

async function play(harness: string, ending: string, file: string): Promise<{ spent: number; right: boolean }> {
  const scene = new Scene();
  try {
    if (file.startsWith("touch")) scene.commit({ "doc.md": OLD });
    given(scene, `if [ $turn = 1 ]; then ${file}; ${ending}; else good; fi`);
    const right = await HARNESSES[harness](scene);
    return { spent: turns(scene).length, right };
  } finally {
    await scene.dispose();
  }
}

/** Prints the table of endings against artifact states, and gives each harness's totals. */
export async function measure(): Promise<Figure[]> {
  const names = Object.keys(HARNESSES);
  const totals = names.map(() => ({ spent: 0, wrong: 0 }));
  console.log(`\n| first turn | file | ${names.join(" | ")} |\n|${" --- |".repeat(names.length + 2)}`);
  for (const [endingName, ending] of Object.entries(ENDINGS)) {
    for (const [fileName, file] of Object.entries(FILES)) {
      const cells = [];
      for (const [index, name] of names.entries()) {
        const { spent, right } = await play(name, ending, file);
        totals[index].spent += spent;
        totals[index].wrong += right ? 0 : 1;
        cells.push(`${spent}${right ? "" : ", wrong"}`);
      }
      console.log(`| ${endingName} | ${fileName} | ${cells.join(" | ")} |`);
    }
  }
  console.log();
  const measured = names.map((name, index) => `${name} ${totals[index].spent} turns, ${totals[index].wrong} wrong`);
  return [{ what: "recovery", measured: measured.join("; ") }];
}
