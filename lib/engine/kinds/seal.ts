import { familyOf, keepsHistoryPrivate } from "../../agents/traits.ts";
import type { Finding } from "../../contracts/contract.ts";
import type { DisposableCopy } from "../../git/disposable.ts";
import { scoreGap } from "../../seal/gap.ts";
import { readSuite, type Suite, SUITE_FILE } from "../../seal/suite.ts";
import { sourcesOf } from "../../seal/suite_files.ts";
import { trialProblem } from "../../seal/trial.ts";
import { collectFiles, hashFiles, openVault, placeFiles, type SealedFile, storeFiles } from "../../seal/vault.ts";
import type { Round, Snapshot } from "../../store/state.ts";
import { count } from "../../text/format.ts";
import { copyOf } from "../places.ts";
import type { Assignment } from "../progress.ts";
import type { Run } from "../run.ts";
import { runSealedSuite } from "../sealed_suite.ts";
import { inCopy, setUp } from "../setup.ts";
import { briefOf } from "../step/brief.ts";
import { converse } from "../step/loop.ts";
import { paragraphs } from "../step/prompts.ts";
import { owedRound } from "../step/rounds.ts";
import type { Site, Verdict } from "../step/site.ts";
import { agentOf } from "../step/turn.ts";

/** Marks a step whose sealer has been told that its suite passes on the untouched code. */
const PASSED_TOO_SOON = "passed untouched";

/** A `seal` step: an agent writes tests in a copy of the code as it was before the run, and they move to the vault. */
export async function sealStep(run: Run, assignment: Assignment): Promise<void> {
  const { state } = run;
  const { task, step, label } = assignment;
  const copy = copyOf(state, "seal");
  if (task.round === null || !copy.isReady()) {
    copy.create(state.repository.base);
    await setUp(run, copy.dir, label);
    copy.markReady(run.settings.workspace.copy);
    if (state.seal) placeFiles(openVault(state.run_dir, state.seal.hash), copy.dir);
  }
  const site = new SealSite(run, assignment, copy);
  // The inputs are not in the sealer's copy, so a session that is only sent the feedback would never see them revised.
  if (task.feedback !== null && task.session && assignment.spec.inputs.length > 0) {
    task.feedback = paragraphs(task.feedback, "## Your task, with its inputs as they are now", site.brief());
  }
  const round = owedRound(task, () => site.snapshot());
  await converse(run, assignment, site, round);

  const { files, suite, vacuous } = site.accepted();
  const agent = agentOf(run, site, round);
  const hash = hashFiles(files);
  if (round.reason === "modify") step.marks.push(hash === state.seal?.hash ? "unchanged" : "revised");
  storeFiles(state.run_dir, files);
  state.seal = {
    hash,
    tests: suite.tests.length,
    interface: run.clean(suite.interface),
    family: familyOf(agent),
    vacuous,
    history_exposed: !keepsHistoryPrivate(agent) || state.seal?.history_exposed === true,
  };
  run.notice("info", `Sealed ${count(suite.tests.length, "test")} as ${hash}`);
}

interface Candidate {
  files: SealedFile[];
  suite: Suite;
  vacuous: boolean;
}

class SealSite implements Site {
  readonly dir: string;
  readonly sealed = true;
  #candidate: Candidate | null = null;

  constructor(private readonly run: Run, readonly speaker: Assignment, private readonly copy: DisposableCopy) {
    this.dir = copy.dir;
  }

  brief(): string {
    return briefOf(this.run, this.speaker);
  }

  onDisk(): string[] {
    return this.copy.addedFiles();
  }

  /** One hash stands for all the files, so that the state does not even name them. */
  snapshot(): Snapshot {
    const files = collectFiles(this.dir, this.onDisk());
    return { tree: files ? hashFiles(files) : "too large", artifacts: {} };
  }

  settle(): void {}

  produced(round: Round): boolean {
    return this.snapshot().tree !== round.snapshot.tree;
  }

  async validate(round: Round): Promise<Verdict> {
    const findings = await this.#findings(round);
    const checklist = [{ label: SUITE_FILE, type: "artifact" as const, ok: findings.length === 0 }];
    return { findings, checklist, artifacts: 1, fresh: findings.some(({ rule }) => rule === "missing") ? 0 : 1 };
  }

  /** The suite that the last validation passed. */
  accepted(): Candidate {
    if (!this.#candidate) throw new Error("no suite has been validated");
    return this.#candidate;
  }

  async #findings(round: Round): Promise<Finding[]> {
    const { run, speaker: { step, label } } = this;
    const added = collectFiles(this.dir, this.onDisk());
    if (!added) return [finding("the new files are over 64 MiB in all; remove all but the tests")];
    const suite = readSuite(added);
    if (Array.isArray(suite)) return suite;
    const files = added.filter(({ path }) => path !== suite.report);
    if (sourcesOf(files).length === 0) {
      return [finding("no test file was added; edits to existing files, and files that git ignores, are not kept")];
    }
    const trial = { name: "trial", commit: run.state.repository.base, step: label } as const;
    const outcome = await inCopy(run, trial, ({ dir }) => runSealedSuite(run, suite, files, { dir, step: label }));
    const problem = trialProblem(suite.tests, outcome, files);
    if (problem !== null) return [finding(problem)];
    const vacuous = scoreGap(suite.tests, outcome, files).gap_score === 0;
    this.#candidate = { files, suite, vacuous };
    const told = step.marks.includes(PASSED_TOO_SOON) && round.open === null;
    if (!vacuous || told || round.repairs >= run.settings.limits.repairs) return [];
    step.marks.push(PASSED_TOO_SOON);
    return [finding("every test passes on the untouched code; test the change, and do not implement it")];
  }
}

function finding(message: string): Finding {
  return { path: SUITE_FILE, line: null, rule: "suite", message };
}
