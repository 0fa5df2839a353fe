import { familyOf } from "../../agents/traits.ts";
import type { Finding } from "../../contracts/contract.ts";
import { readFrontmatter } from "../../contracts/frontmatter.ts";
import { changesBetween, RUN_FOLDER, sourceDiffers } from "../../git/changes.ts";
import type { Round, TestCounts } from "../../store/state.ts";
import type { Assignment } from "../progress.ts";
import type { Run } from "../run.ts";
import { testCommand } from "../step/brief.ts";
import { type CheckResults, runOpenTests } from "../step/checks.ts";
import { converse } from "../step/loop.ts";
import { owedRound } from "../step/rounds.ts";
import { agentOf } from "../step/turn.ts";
import { WorktreeSite } from "../step/worktree_site.ts";

const BUILD_REPORT = `${RUN_FOLDER}/BUILD.md`;

/** Work on the code: any file counts as produced, the source must change, and the open tests must pass. */
export class BuildSite extends WorktreeSite {
  /** The open tests as the last validation ran them. */
  tested: { test: string; open_tests: TestCounts } | null = null;

  override onDisk(): string[] {
    const { first } = this.speaker.task;
    const changes = first ? changesBetween(this.run.state.repository, first.tree, this.snapshot().tree) : [];
    return changes.map(({ path }) => path);
  }

  override produced(round: Round): boolean {
    return round.written.length > 0 || this.snapshot().tree !== round.snapshot.tree;
  }

  protected override furtherFindings(tree: string): Finding[] {
    const { first } = this.speaker.task;
    if (!first || sourceDiffers(this.run.state.repository, first.tree, tree)) return [];
    const message = `no file outside ${RUN_FOLDER}/ has changed; make the change in the source`;
    return [{ path: "", line: null, rule: "stale", message }];
  }

  protected override hasCommands(): boolean {
    return true;
  }

  protected override async runCommands(): Promise<CheckResults> {
    const checks = await super.runCommands();
    const stated = readFrontmatter(this.dir, BUILD_REPORT)?.test;
    const test = testCommand(this.run) ?? (typeof stated === "string" && stated.trim() !== "" ? stated : undefined);
    if (test === undefined) return checks;
    const open = await runOpenTests(this.run, test, { dir: this.dir, step: this.stepId });
    this.tested = { test, open_tests: open.counts };
    return { findings: [...checks.findings, ...open.findings], checklist: [...checks.checklist, ...open.checklist] };
  }
}

/** A `build` step. The command of its open tests is frozen when it is accepted. */
export async function buildStep(run: Run, assignment: Assignment): Promise<void> {
  const site = new BuildSite(run, assignment);
  const round = owedRound(assignment.task, () => site.snapshot());
  await converse(run, assignment, site, round);
  if (site.tested) run.state.build = { ...site.tested, family: builderFamily(run, site, round) };
  site.commit(round);
}

/** The builder's model family after a round. Where several have worked on the code, the least independent one counts. */
export function builderFamily(run: Run, site: BuildSite, round: Round): string | null {
  const { build, seal } = run.state;
  const settled = build && (build.family === null || build.family === seal?.family);
  return settled ? build.family : familyOf(agentOf(run, site, round));
}
