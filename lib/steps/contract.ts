import { basename, join } from "node:path";
import type { Artifact, Finding } from "../contracts/contract.ts";
import { fixHeadings } from "../contracts/fix.ts";
import { matches } from "../contracts/glob.ts";
import { checkWrites, fingerprint, inOrder, validateArtifacts, writtenSince } from "../contracts/validate.ts";
import type { CheckResult } from "../evidence/report.ts";
import { changesBetween } from "../git/changes.ts";
import type { Checkout } from "../git/checkout.ts";
import type { Checked } from "../run/events.ts";
import { Failure } from "../run/failure.ts";
import { shellTemplate } from "../run/pipeline.ts";
import { type Round, roundOf, type Snapshot } from "../run/progress.ts";
import { statOf } from "../system/files.ts";
import { count, fenced } from "../text/format.ts";
import type { Check } from "../verify/check.ts";
import type { ChangeRequest, StepContext, StepView, Validation, Validator } from "./kind.ts";

const EMPTY_BY_CUSTOM = ["__init__.py", "py.typed", ".gitkeep", ".keep"];

/** The checks of a step's contract: its artifacts, and its `checks`. */
export function contractChecks(view: StepView): Check[] {
  const { id, owner, step: { contract: { artifacts } } } = view;
  return [
    ...artifacts.length > 0 ? [{ is: "contract", id: `${id} artifacts`, owner, artifacts } as const] : [],
    ...commandChecks(view),
  ];
}

/** A check for each of a step's `checks`. */
export function commandChecks({ id, owner, step, params }: StepView): Check[] {
  return step.contract.checks.map((label, index) => (
    { is: "command", id: `${id} check ${index + 1}`, owner, label, command: shellTemplate(label, params) }
  ));
}

/** Work in a checkout, judged by the contract of the step that speaks. */
export class ContractValidator implements Validator {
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
    const commands = await this.#runCommands();
    const failures = commands.flatMap(({ findings }) => findings);
    this.#failedChecks = new Set(failures.map(({ message }) => message));
    const { tree, artifacts } = await this.snapshot();
    const fresh = this.freshFiles(artifacts);
    const { findings, files, warnings } = validateArtifacts(this.checkout.dir, this.dueArtifacts(), fresh);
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
        ...failures,
      ]),
      checklist: [
        ...files.map(({ path, ok }) => ({ label: path, type: "artifact" as const, ok })),
        ...commands.map(checklistEntry),
      ],
      artifacts: fresh ? files.length : 0,
      fresh: files.filter((file) => file.fresh).length,
    };
  }

  handsBack(findings: Finding[]): boolean {
    return this.context.step.on_fail !== null && findings.every(({ message }) => this.#failedChecks.has(message));
  }

  /** The artifacts that must be valid by now. */
  protected dueArtifacts(): Artifact[] {
    return this.speaker.step.contract.artifacts;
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

  protected commands(): Check[] {
    return commandChecks(this.context);
  }

  /** If one command changes the files, another may have judged them too early, so then they all run once more. */
  async #runCommands(): Promise<CheckResult[]> {
    const { context, checkout } = this;
    const checks = this.commands();
    if (checks.length === 0) return [];
    const run = async (tree: string): Promise<CheckResult[]> =>
      (await context.verify(tree, checks, { checkout, retry: true })).results;
    const { tree: before } = await this.snapshot();
    const results = await run(before);
    const { tree: after } = await this.snapshot();
    return checks.length > 1 && after !== before ? await run(after) : results;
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
    this.context.workspace.log("info", `Corrected heading levels in ${fixed.join(", ")}.`);
  }
}

/** The change request that sends failed commands back to the step's `on_fail`. Where that cannot be done, the step fails. */
export function sendBack(context: StepContext, message: string, findings: Finding[]): ChangeRequest | undefined {
  const { id, step: { on_fail } } = context;
  if (context.mayRework()) {
    const output = findings.map(({ message }) => fenced(message)).join("\n\n");
    return { reason: "rework", text: `The step "${id}" failed:\n\n${output}` };
  }
  const tried = on_fail === null ? "" : ` Sending it back to step ${on_fail} has not helped, or is not allowed again.`;
  throw new Failure(message + tried, findings);
}

/** The change request to an agent step's failed checks, if it has any. */
export function sendChecksBack(context: StepContext, findings: Finding[]): ChangeRequest | undefined {
  return findings.length > 0 ? sendBack(context, `${count(findings.length, "check")} failed.`, findings) : undefined;
}

/**
 * Whether to tell the agent of something that it may be unable to fix. It is told once, if a repair is left. After
 * that the step goes on, and its evidence must say so.
 */
export function warnOnce(context: StepContext): boolean {
  const own = context.state();
  const round = roundOf(own);
  const told = own.marks.includes("warned") && round?.open === null;
  if (told || (round?.repairs ?? 0) >= context.limits.repairs) return false;
  context.mark("warned");
  return true;
}

/** A command's result as a line of a validation's checklist. */
export function checklistEntry({ label, findings }: CheckResult): Checked {
  return { label, type: "check", ok: findings.length === 0 };
}
