import { givenPlan, planOf } from "../tests/support/plans.ts";
import { BINARY, Scene } from "../tests/support/scene.ts";
import type { Figure } from "./figure.ts";
import { medians, ratio, time } from "./timing.ts";

/** How the time of `run --plan`, to the end of `approve --commits`, grows with the tasks. */
export async function measure(): Promise<Figure[]> {
  const building = (tasks: number) => async (): Promise<number> => {
    const scene = new Scene();
    try {
      givenPlan(scene, tasks);
      const elapsed = time([...BINARY, "run", "--plan", "tasks.md"], scene, 3) +
        time([...BINARY, "approve", "--merge", "--commits"], scene);
      if (scene.read("tasks.md") !== planOf(tasks).replaceAll("[ ]", "[x]")) throw new Error("a task is not built");
      return elapsed;
    } finally {
      await scene.dispose();
    }
  };
  const [many, few] = await medians(3, [building(100), building(10)]);
  return [ratio("a plan of 100 tasks", many, few, "10")];
}
