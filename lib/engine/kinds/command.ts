import { join } from "node:path";
import { Transcript } from "../../agents/transcript.ts";
import { shellTemplate } from "../../config/template.ts";
import { count } from "../../text/format.ts";
import { Failure } from "../failure.ts";
import type { Assignment } from "../progress.ts";
import type { Run } from "../run.ts";
import { commandFinding, runShell, type ShellResult } from "../shell.ts";
import { fitToShow, tellVerdict } from "../step/loop.ts";
import { openRound } from "../step/rounds.ts";
import { WorktreeSite } from "../step/worktree_site.ts";

/** Further lines go only to the transcript. */
const TOLD_LINES = 500;

/** A `run` step: a command with no agent, and so no repair. */
export async function commandStep(run: Run, assignment: Assignment): Promise<void> {
  const { spec, task, label: step } = assignment;
  const site = new WorktreeSite(run, assignment);
  const round = task.round ?? openRound(task, site.snapshot(), "start", null);
  // The command has run before, and the person may since have mended its files.
  if (round.answered && tellVerdict(run, step, await site.validate(round)).length === 0) return site.commit(round);

  round.answered = false;
  run.save("turn");
  const result = await runAndTell(run, assignment).finally(() => site.settle());
  if (result.problem !== null) {
    const findings = [commandFinding(spec.run ?? "", result)];
    throw new Failure(`The step's command ${result.problem}.`, { step, findings });
  }
  round.answered = true;
  run.save("ending");
  const findings = tellVerdict(run, step, await site.validate(round));
  if (findings.length > 0) {
    const message = `The step's command left ${count(findings.length, "finding")}.`;
    throw new Failure(message, { step, findings: fitToShow(run, findings) });
  }
  site.commit(round);
}

async function runAndTell(run: Run, { spec, item, label }: Assignment): Promise<ShellResult> {
  const path = join(run.state.run_dir, "transcripts", `${spec.id}.log`);
  const transcript = new Transcript(path, (text) => run.clean(text));
  let lines = 0;
  try {
    return await runShell(run, {
      command: shellTemplate(spec.run ?? ""),
      dir: run.worktree.dir,
      step: spec.id,
      item,
      onLine: (line) => {
        transcript.add(line);
        if (++lines <= TOLD_LINES) run.emit({ type: "text", step: label, text: run.clean(line).slice(0, 2000) });
        else if (lines === TOLD_LINES + 1) run.notice("info", `The rest of the output is in ${path}`);
      },
    });
  } finally {
    transcript.close("");
  }
}
