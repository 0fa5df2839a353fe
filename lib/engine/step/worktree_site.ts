import type { Finding } from "../../contracts/contract.ts";
import { fixHeadings } from "../../contracts/fix.ts";
import { fingerprint, writtenSince } from "../../contracts/freshness.ts";
import { inOrder, validateArtifacts } from "../../contracts/validate.ts";
import { checkWrites } from "../../contracts/writes.ts";
import { changesBetween, isRunDocument } from "../../git/changes.ts";
import type { Round, Snapshot } from "../../store/state.ts";
import { Failure } from "../failure.ts";
import { accept } from "../history.ts";
import type { Assignment } from "../progress.ts";
import type { Run } from "../run.ts";
import { leavingByproducts } from "../setup.ts";
import { briefOf } from "./brief.ts";
import { type CheckResults, runChecks } from "./checks.ts";
import type { Site, Verdict } from "./site.ts";

/** Work in the run's own worktree, judged by the step's contract. */
export class WorktreeSite implements Site {
  readonly dir: string;
  readonly sealed = false;

  /** `stepId` differs from the speaker's where another step continues its work. */
  constructor(protected readonly run: Run, readonly speaker: Assignment, protected readonly stepId = speaker.spec.id) {
    this.dir = run.worktree.dir;
  }

  brief(): string {
    return briefOf(this.run, this.speaker);
  }

  onDisk(): string[] {
    return Object.keys(this.fingerprints());
  }

  snapshot(): Snapshot {
    const { state, worktree } = this.run;
    const artifacts = this.fingerprints();
    if (state.byproducts.some((path) => path in artifacts)) {
      state.byproducts = state.byproducts.filter((path) => !(path in artifacts));
    }
    return { tree: worktree.snapshot(Object.keys(artifacts)), artifacts };
  }

  settle(): void {
    const { worktree } = this.run;
    if (!worktree.exists()) throw new Failure(worktree.describeLoss());
    worktree.changed();
    worktree.returnToBranch();
  }

  produced(round: Round): boolean {
    return writtenSince(round.snapshot.artifacts, this.fingerprints(), round.written).length > 0;
  }

  async validate(round: Round): Promise<Verdict> {
    const { state: { repository }, worktree } = this.run;
    const { contract } = this.speaker.spec;
    const fresh = this.freshFiles();
    if (this.speaker.spec.autofix) this.#autofix(fresh);
    const { findings, files } = validateArtifacts(this.dir, contract.artifacts, fresh);

    const { tree } = this.snapshot();
    const changes = contract.writes ? changesBetween(repository, round.snapshot.tree, tree) : [];
    const own = (path: string): boolean => this.speaker.spec.kind === "build" && isRunDocument(path);
    const misplaced = [
      ...checkWrites(contract, changes.map(({ path }) => path).filter((path) => !own(path))),
      ...worktree.uncommittable(worktree.suspectChanges(tree)),
      ...this.furtherFindings(tree),
    ];
    const commands = this.hasCommands() ? await leavingByproducts(this.run, () => this.runCommands()) : undefined;
    return {
      findings: inOrder([...findings, ...misplaced, ...commands?.findings ?? []]),
      checklist: [
        ...files.map(({ path, ok }) => ({ label: path, type: "artifact" as const, ok })),
        ...commands?.checklist ?? [],
      ],
      artifacts: fresh ? files.length : 0,
      fresh: files.filter((file) => file.fresh).length,
    };
  }

  /** Makes the validated files the run's last accepted commit. */
  commit(round: Round): void {
    const { step, label } = this.speaker;
    const { tree } = this.snapshot();
    if (round.reason === "modify" && round.request !== null) {
      step.marks.push(tree === round.snapshot.tree ? "unchanged" : "revised");
    }
    accept(this.run, tree, `Step ${label}`);
  }

  /** The artifacts that the step has written; null where age plays no part. */
  protected freshFiles(): Set<string> | null {
    const { first, written } = this.speaker.task;
    return new Set(writtenSince(first?.artifacts ?? {}, this.fingerprints(), written));
  }

  /** What else is wrong with the files of `tree`. */
  protected furtherFindings(_tree: string): Finding[] {
    return [];
  }

  protected hasCommands(): boolean {
    return this.speaker.spec.contract.checks.length > 0;
  }

  protected runCommands(): Promise<CheckResults> {
    return runChecks(this.run, this.speaker, { dir: this.dir, step: this.stepId });
  }

  protected fingerprints(): Snapshot["artifacts"] {
    return fingerprint(this.dir, this.speaker.spec.contract.artifacts);
  }

  #autofix(fresh: Set<string> | null): void {
    const fixed = fixHeadings(this.dir, this.speaker.spec.contract.artifacts, fresh ?? undefined);
    if (fixed.length === 0) return;
    this.run.worktree.changed();
    this.speaker.step.marks.push("autofixed");
    this.run.notice("info", `Corrected heading levels in ${fixed.join(", ")}.`);
  }
}
