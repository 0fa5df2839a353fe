import { readInputs } from "../../contracts/inputs.ts";
import { Failure } from "../failure.ts";
import type { Assignment } from "../progress.ts";
import type { Run } from "../run.ts";
import { briefFor } from "./prompts.ts";

/** The command of the open tests: `workspace.test`, else the one that the first build froze. */
export function testCommand({ settings, state }: Run): string | undefined {
  return settings.workspace.test ?? state.build?.test;
}

/** An assignment's whole task, with its inputs as the run's worktree has them now. */
export function briefOf(run: Run, { spec, item, label }: Assignment): string {
  const { state, worktree } = run;
  const { files, findings } = readInputs(worktree.dir, spec.inputs);
  if (findings.length > 0) {
    throw new Failure(`An input cannot be read. Put it in ${worktree.dir}, and resume.`, { step: label, findings });
  }
  const sealedInterface = state.seal?.interface;
  return briefFor(spec, { goal: state.goal, item, inputs: files, sealedInterface, test: testCommand(run) });
}
