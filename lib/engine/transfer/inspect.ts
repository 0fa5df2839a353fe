import { hasSegment } from "../../contracts/glob.ts";
import { stepsOf } from "../../run/pipeline.ts";
import { shellTemplate } from "../../run/template.ts";
import { outputsIn } from "../../steps/claims.ts";
import { kindOf } from "../../steps/kinds.ts";
import type { StoredRun } from "../../store/projection.ts";

/** A shell command, and who would run it. */
export interface ListedCommand {
  owner: string;
  command: string;
}

/** The fields of a plan or a state that become part of a path, and those that are given to git. */
const PATHS = ["id", "path", "inputs", "for_each", "items", "artifacts", "reset", "agents", "by"];
const REVISIONS = ["base", "head", "tree", "began", "from", "to", "commit", "onto", "source", "last_seen_tree"];

/** Throws if a run from elsewhere names a file outside its checkouts, or could pass git an option. */
export function refuseStrayPaths({ state, pipeline }: StoredRun): void {
  if (!/^[a-z0-9][a-z0-9-]{0,63}$/.test(state.run_id)) throw new Error(`"${state.run_id}" is not the id of a run`);
  const check = (key: string, value: unknown): void => {
    if (Array.isArray(value)) return value.forEach((entry) => check(key, entry));
    if (typeof value === "object" && value !== null) {
      // What a JSON schema calls `id` or `items` is its own affair.
      for (const [name, part] of Object.entries(value)) if (name !== "schema") check(name, part);
    } else if (typeof value === "string") {
      const leaves = value.startsWith("/") || hasSegment(value, "..") || hasSegment(value, ".git");
      if (PATHS.includes(key) && leaves) throw new Error(`the path ${value} leads outside the run`);
      if (REVISIONS.includes(key) && value.startsWith("-")) throw new Error(`"${value}" is not a commit`);
    }
  };
  check("", [state, pipeline.phases]);
  check("commit", [state.unvalidated_since, state.hooked, state.update?.ours, state.update?.theirs]);
}

/** Every command that the run itself holds: its pipeline's, and those that its agents have chosen. */
export function commandsOf({ dir, pipeline, plan, state }: StoredRun): ListedCommand[] {
  const written = (owner: string, commands: (string | null)[]): ListedCommand[] =>
    commands.flatMap((command) => command === null ? [] : { owner, command: shellTemplate(command, pipeline.params) });
  return [
    ...pipeline.phases.flatMap(({ id, when }) => written(id, [when])),
    ...stepsOf(pipeline).flatMap(({ id, when, run, contract }) => written(id, [when, run, ...contract.checks])),
    ...outputsIn(pipeline, state, plan.phases).flatMap(({ step, output }) =>
      (kindOf(step).commands?.(output, dir) ?? []).map((command) => ({ owner: step.id, command }))
    ),
  ];
}
