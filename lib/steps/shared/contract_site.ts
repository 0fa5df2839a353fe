import { basename, join } from "node:path";
import type { Finding } from "../../contracts/contract.ts";
import { fixHeadings } from "../../contracts/fix.ts";
import { matches } from "../../contracts/glob.ts";
import { checkWrites, fingerprint, inOrder, validateArtifacts, writtenSince } from "../../contracts/validate.ts";
import { changesBetween } from "../../git/changes.ts";
import type { Checkout } from "../../git/checkout.ts";
import type { Round, Snapshot } from "../../run/progress.ts";
import { statOf } from "../../system/files.ts";
import { type CheckResults, runChecks } from "./checks.ts";
import type { Site, StepContext, Validation } from "./context.ts";

const EMPTY_BY_CUSTOM = ["__init__.py", "py.typed", ".gitkeep", ".keep"];

/** Work in a checkout, judged by the contract of the step that speaks. */
export class ContractSite implements Site {
  #failedChecks = new Set<string>();

  /** `speaker` differs from `context` where one step continues another's work. */
  constructor(protected readonly context: StepContext, readonly checkout: Checkout, readonly speaker = context) {}

  brief(): string {
    return this.speaker.brief();
  }

  onDisk(): Promise<string[]> {
    return Promise.resolve(Object.keys(this.#fingerprints()));
  }

  async snapshot(): Promise<Snapshot> {
    const artifacts = this.#fingerprints();
    return { tree: await this.checkout.snapshot(Object.keys(artifacts)), artifacts };
  }

  watches(path: string, _round: Round): boolean {
    return this.speaker.step.contract.artifacts.some((artifact) => matches(artifact.path, path));
  }

  async produced(round: Round): Promise<boolean> {
    return writtenSince(round.snapshot.artifacts, (await this.snapshot()).artifacts, round.written).length > 0;
  }

  /** The commands come first, since they may change the files, and it is the files that they leave which are judged. */
  async validate(round: Round): Promise<Validation> {
    const { contract, autofix } = this.speaker.step;
    if (autofix) this.#autofix();
    const commands = this.hasCommands() ? await this.#runUntilStable() : { findings: [], checklist: [] };
    const { tree, artifacts } = await this.snapshot();
    const fresh = this.freshFiles(artifacts);
    const { findings, files, warnings } = validateArtifacts(this.checkout.dir, contract.artifacts, fresh);
    this.context.warnOnce(warnings);
    const needsChanges = contract.writes !== undefined || round.open !== null;
    const changes = needsChanges ? await changesBetween(this.checkout.repository, round.snapshot.tree, tree) : [];
    const paths = changes.map(({ path }) => path);
    return {
      findings: inOrder([
        ...findings,
        ...checkWrites(contract, paths.filter((path) => !this.isFree(path))),
        ...round.open === null ? [] : this.#emptied(paths.filter((path) => !(path in artifacts))),
        ...await this.checkout.uncommittable(),
        ...await this.furtherFindings(tree),
        ...commands.findings,
      ]),
      checklist: [
        ...files.map(({ path, ok }) => ({ label: path, type: "artifact" as const, ok })),
        ...commands.checklist,
      ],
      artifacts: fresh ? files.length : 0,
      fresh: files.filter((file) => file.fresh).length,
    };
  }

  handsBack(findings: Finding[]): boolean {
    return this.context.step.on_fail !== null && findings.every(({ message }) => this.#failedChecks.has(message));
  }

  /** The artifacts that the step has written; null where age plays no part. */
  protected freshFiles(now: Snapshot["artifacts"]): Set<string> | null {
    const { first, written } = this.speaker.state();
    return new Set(writtenSince(first?.artifacts ?? {}, now, written));
  }

  /** Whether the step may change this file whatever its `writes`. */
  protected isFree(_path: string): boolean {
    return false;
  }

  /** What else is wrong with the files of `tree`. */
  protected furtherFindings(_tree: string): Promise<Finding[]> {
    return Promise.resolve([]);
  }

  protected hasCommands(): boolean {
    return this.speaker.step.contract.checks.length > 0;
  }

  protected async runCommands(): Promise<CheckResults> {
    const results = await runChecks({ ...this.context, step: this.speaker.step }, this.checkout);
    this.#failedChecks = new Set(results.findings.map(({ message }) => message));
    return results;
  }

  /** If one command changes the files, another may have judged them too early, so then they all run once more. */
  async #runUntilStable(): Promise<CheckResults> {
    const run = (): Promise<CheckResults> => this.checkout.leaving(() => this.runCommands());
    const before = await this.snapshot();
    const results = await run();
    return results.checklist.length > 1 && (await this.snapshot()).tree !== before.tree ? await run() : results;
  }

  /** A turn that never ended may have been ended by a power cut, which empties the files that it had just written. */
  #emptied(paths: string[]): Finding[] {
    const message = "is empty, and its content may have been lost when the turn was interrupted; write it again";
    return paths.filter((path) => !EMPTY_BY_CUSTOM.includes(basename(path)))
      .filter((path) => statOf(join(this.checkout.dir, path))?.size === 0)
      .map((path) => ({ path, line: null, rule: "empty", message }));
  }

  #fingerprints(): Snapshot["artifacts"] {
    return fingerprint(this.checkout.dir, this.speaker.step.contract.artifacts);
  }

  #autofix(): void {
    const fresh = this.freshFiles(this.#fingerprints()) ?? undefined;
    const fixed = fixHeadings(this.checkout.dir, this.speaker.step.contract.artifacts, fresh);
    if (fixed.length === 0) return;
    this.checkout.changed();
    this.context.mark("autofixed");
    this.context.notice("info", `Corrected heading levels in ${fixed.join(", ")}.`);
  }
}
