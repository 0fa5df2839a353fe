import { expand, matches } from "../../contracts/glob.ts";
import { Failure } from "../../run/failure.ts";
import type { Step } from "../../run/pipeline.ts";
import { nodeState } from "../../run/state.ts";
import { fill, itemValues, placeholdersIn } from "../../run/template.ts";
import { childrenOf, type StepNode } from "../../run/tree.ts";
import { openCheckout } from "../checkouts.ts";
import type { Run } from "../run.ts";

/**
 * The items of a `for_each` step that is about to begin. What the step itself wrote never becomes one, and those that
 * have been given feedback stay, even if their files have moved.
 */
export async function listItems(run: Run, node: StepNode): Promise<string[]> {
  const step = run.stepOf(node);
  const { dir } = await openCheckout(run, node);
  const known = childrenOf(run.state, node);
  const paths = new Set(known.map(({ item }) => item));
  const own = known.flatMap((child) => run.stepOf(child).contract.artifacts);
  const found = expand(dir, step.for_each ?? "")
    .filter((path) => paths.has(path) || !own.some((artifact) => matches(artifact.path, path)));
  const addressed = known.flatMap(({ id, item }) => nodeState(run.state, id).request?.follows === null && item || []);
  const items = [...new Set([...addressed, ...found])].sort();
  refuseCollisions(step, items, dir);
  if (items.length === 0) run.notice("info", `No file matches ${step.for_each}, so step ${step.id} has nothing to do.`);
  return items;
}

/** An artifact that is named after its item is that item's own, so another item must not overwrite it. */
function refuseCollisions({ contract }: Step, items: string[], dir: string): void {
  for (const { path } of contract.artifacts) {
    if (placeholdersIn(path).length === 0) continue;
    const owners = new Map<string, string>();
    for (const item of items) {
      const file = fill(path, itemValues(item));
      if (owners.has(file)) {
        throw new Failure(
          `${owners.get(file)} and ${item} would both write ${file}. Rename one in ${dir} and resume, or start again ` +
            "with {{item}} in the artifact's path.",
        );
      }
      owners.set(file, item);
    }
  }
}
