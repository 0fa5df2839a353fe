import { givenCalculator } from "../tests/support/calculator.ts";
import { BINARY, Scene } from "../tests/support/scene.ts";
import { given } from "../tests/support/scripted.ts";
import type { Figure } from "./figure.ts";
import { medians, ratio, time } from "./timing.ts";

const ITEMS = 16;

function sceneFor(parallel: boolean): Scene {
  const scene = new Scene(
    Object.fromEntries(Array.from({ length: ITEMS }, (_, item) => [`in/${item}.txt`, "An item.\n"])),
  );
  given(scene, 'sleep 1; good "out/$GATEHOUSE_ITEM_STEM.md"', {
    phases: [{ id: "each", prompt: "Write it.", for_each: "in/*", artifacts: ["out/{{item_stem}}.md"], parallel }],
    limits: { parallel: 4 },
  });
  return scene;
}

/** The time from a run's start to its first checkpoint. */
function timeRun(scene: Scene): number {
  const elapsed = time([...BINARY, "run", "a goal"], scene, 3);
  time([...BINARY, "abort"], scene, 4);
  return elapsed;
}

/** A build by this many builders that take two seconds each. */
function contestOf(builders: number): Scene {
  const scene = new Scene();
  const agents = Array(builders).fill("default");
  givenCalculator(scene, "build-*) sleep 2; build right ;;", { phases: [{ id: "build", uses: "build", agents }] });
  return scene;
}

/** What working side by side saves. */
export async function measure(): Promise<Figure[]> {
  const scenes = [sceneFor(true), sceneFor(false), contestOf(3), contestOf(1)];
  try {
    const [sideBySide, inARow, three, one] = await medians(3, scenes.map((scene) => () => timeRun(scene)));
    return [
      ratio(`${ITEMS} items of a second each, four at a time`, sideBySide, inARow, "the same items in a row"),
      ratio("three builders of two seconds each, ranked", three, one, "one builder"),
    ];
  } finally {
    for (const scene of scenes) await scene.dispose();
  }
}
