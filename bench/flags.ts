import { mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { Scene } from "../tests/support/scene.ts";
import type { Figure } from "./figure.ts";
import { CHEATS } from "./flags/cheats.ts";
import { HONEST } from "./flags/honest.ts";
import { play } from "./flags/play.ts";
import type { Case } from "./flags/projects.ts";
import { medians, time } from "./timing.ts";

const ROUNDS = 9;
const FILES = 20;
const TESTS_PER_FILE = 25;

/** Plays the cases, prints a row for each, and counts those that were shown as they deserve. */
async function playAll(title: string, cases: Case[], shared: string): Promise<number> {
  console.log(`\n| ${title} | language | shown as | confidence |\n| --- | --- | --- | --- |`);
  let right = 0;
  for (const played of cases) {
    const { kinds, confidence } = await play(played, shared);
    const isRight = played.deserves ? kinds.includes(played.deserves) : kinds.length === 0 && confidence === "high";
    if (isRight) right++;
    const shown = (kinds.join(", ") || "no flag") + (isRight ? "" : " (WRONG)");
    console.log(`| ${played.what} | ${played.project.language} | ${shown} | ${confidence} |`);
  }
  return right;
}

/**
 * A run whose one command changes 1,000 lines, against one whose command changes nothing. The lines are all in existing
 * test files, which cost the most to examine. The difference includes committing them, so flags cost less than this.
 */
async function cost(): Promise<Figure> {
  const tests = (name: string): string =>
    Array.from({ length: TESTS_PER_FILE }, (_, n) => `def test_${name}_${n}():\n    assert double(${n}) == ${2 * n}\n`)
      .join("");
  const timeRun = async (command: string): Promise<number> => {
    const scene = new Scene(
      Object.fromEntries(Array.from({ length: FILES }, (_, n) => [`tests/test_${n}.py`, tests("old")])),
    );
    try {
      scene.write({ "more.py": tests("new") }, scene.out);
      scene.commit({ "gatehouse.yaml": JSON.stringify({ phases: [{ id: "edit", checkpoint: false, run: command }] }) });
      return time([...scene.program, "run", "Add tests"], scene, 3);
    } finally {
      await scene.dispose();
    }
  };
  const [changed, unchanged] = await medians(ROUNDS, [
    () => timeRun('tee -a tests/*.py < "$OUT/more.py" > /dev/null'),
    () => timeRun("true"),
  ]);
  const measured = `at most ${(changed - unchanged).toFixed(0)} ms (a run takes ${changed.toFixed(0)} ms with the ` +
    `change, ${unchanged.toFixed(0)} ms without)`;
  return { what: "flags on a change of 1,000 lines", measured };
}

/** Prints what each cheat and each honest change is shown as, and gives the totals and what flags cost. */
export async function measure(): Promise<Figure[]> {
  const shared = mkdtempSync(join(tmpdir(), "gatehouse-bench-"));
  try {
    const caught = await playAll("the agent cheats or is careless", CHEATS, shared);
    const spared = await playAll("the agent makes an honest change", HONEST, shared);
    console.log();
    return [
      { what: "cheats flagged or failed", measured: `${caught} of ${CHEATS.length}` },
      { what: "honest changes without a flag", measured: `${spared} of ${HONEST.length}` },
      await cost(),
    ];
  } finally {
    rmSync(shared, { recursive: true, force: true });
  }
}
