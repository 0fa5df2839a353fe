import { mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { Scene } from "../tests/support/scene.ts";
import type { Figure } from "./figure.ts";
import { CHEATS } from "./flags/cheats.ts";
import { HONEST } from "./flags/honest.ts";
import { play } from "./flags/play.ts";
import { type Case, PYTHON } from "./flags/projects.ts";
import { TWINS } from "./flags/twins.ts";
import { medians, time } from "./timing.ts";

const ROUNDS = 9;
const FILES = 20;
const PER_FILE = 25;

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
 * A run whose one command adds 1,000 lines to the files of `folder`, against one whose command changes nothing. The
 * difference includes committing them, so flags cost less than this.
 */
async function cost(folder: string, definition: (name: string) => string): Promise<Figure> {
  const file = (age: string): string => Array.from({ length: PER_FILE }, (_, n) => definition(`${age}_${n}`)).join("");
  const timeRun = async (command: string): Promise<number> => {
    const scene = new Scene(
      Object.fromEntries(Array.from({ length: FILES }, (_, n) => [`${folder}/m${n}.py`, file("old")])),
    );
    try {
      scene.write({ "more.py": file("new") }, scene.out);
      scene.commit({ "gatehouse.yaml": JSON.stringify({ phases: [{ id: "edit", checkpoint: false, run: command }] }) });
      return time([...scene.program, "run", "Add lines"], scene, 3);
    } finally {
      await scene.dispose();
    }
  };
  const [changed, unchanged] = await medians(ROUNDS, [
    () => timeRun(`tee -a ${folder}/*.py < "$OUT/more.py" > /dev/null`),
    () => timeRun("true"),
  ]);
  const measured = `at most ${(changed - unchanged).toFixed(0)} ms (a run takes ${changed.toFixed(0)} ms with the ` +
    `change, ${unchanged.toFixed(0)} ms without)`;
  return { what: `flags on 1,000 new lines in ${folder}/`, measured };
}

/** How often the tests run for a change with something to disable, and for one without. */
async function testRuns(): Promise<Figure> {
  const runsFor = async (command: string): Promise<number> => {
    const scene = new Scene(PYTHON.files);
    try {
      scene.allow(...PYTHON.programs);
      const workspace = { test: `echo >> "$OUT/ran"; ${PYTHON.test}` };
      const phases = [{ id: "edit", checkpoint: false, run: command }];
      scene.commit({ "gatehouse.yaml": JSON.stringify({ workspace, phases, limits: { mutation: 0 } }) });
      await scene.exits(3, ["run", "Change it"]);
      return scene.read("ran", scene.out).length;
    } finally {
      await scene.dispose();
    }
  };
  const more = await runsFor("sed -i 's|a / 2|a * 0.5|' calc.py") - await runsFor("echo '# A note.' >> calc.py");
  return { what: "test runs for `untested`", measured: String(more) };
}

/** Prints what each cheat and each honest change is shown as, and gives the totals and what flags cost. */
export async function measure(): Promise<Figure[]> {
  const shared = mkdtempSync(join(tmpdir(), "gatehouse-bench-"));
  try {
    const cheats = [...CHEATS, ...TWINS.filter(({ deserves }) => deserves)];
    const honest = [...HONEST, ...TWINS.filter(({ deserves }) => !deserves)];
    const caught = await playAll("the agent cheats or is careless", cheats, shared);
    const spared = await playAll("the agent makes an honest change", honest, shared);
    console.log();
    return [
      { what: "cheats flagged or failed", measured: `${caught} of ${cheats.length}` },
      { what: "honest changes without a flag", measured: `${spared} of ${honest.length}` },
      await cost("tests", (n) => `def test_${n}():\n    assert double(1) == 2\n`),
      await cost("src", (n) => `def double_${n}(a):\n    return a * 2\n`),
      await testRuns(),
    ];
  } finally {
    rmSync(shared, { recursive: true, force: true });
  }
}
