import type { Finding } from "../../contracts/contract.ts";
import { readFrontmatter } from "../../contracts/schema.ts";
import type { Tally } from "../../evidence/runners/tally.ts";
import { changesBetween, isRunDocument, RUN_FOLDER, sourceDiffers } from "../../git/changes.ts";
import type { Checkout } from "../../git/checkout.ts";
import { makeCommit } from "../../git/commits.ts";
import type { Round } from "../../run/progress.ts";
import { listSome } from "../../text/format.ts";
import type { CheckResults } from "../shared/checks.ts";
import type { StepContext, Validation } from "../shared/context.ts";
import { ContractSite } from "../shared/contract_site.ts";
import { warnOnce } from "../shared/objections.ts";
import { runOpenTests } from "../shared/open_tests.ts";

/** The builder's own account of its work. */
export const BUILD_REPORT = `${RUN_FOLDER}/BUILD.md`;

interface Tested {
  test: string;
  open_tests: Tally;
  depends_on: string[];
}

/** Work on the code: any file counts as produced, the source must change, and the open tests must pass. */
export class BuildSite extends ContractSite {
  #tested: Tested | null = null;

  /** `test` is the command of the open tests, if it is settled. */
  constructor(context: StepContext, checkout: Checkout, private readonly test: string | undefined, speaker = context) {
    super(context, checkout, speaker);
  }

  /** The open tests as the last validation ran them. */
  tested(): Tested {
    if (!this.#tested) throw new Error("the open tests have not been run");
    return this.#tested;
  }

  override async onDisk(): Promise<string[]> {
    const { first } = this.speaker.state();
    const changes = first
      ? await changesBetween(this.checkout.repository, first.tree, (await this.snapshot()).tree)
      : [];
    return changes.map(({ path }) => path);
  }

  override watches(path: string, round: Round): boolean {
    return round.written.length === 0 || super.watches(path, round);
  }

  override async produced(round: Round): Promise<boolean> {
    return (await this.snapshot()).tree !== round.snapshot.tree || round.written.length > 0;
  }

  override async validate(round: Round): Promise<Validation> {
    const validation = await super.validate(round);
    return validation.findings.length > 0 ? validation : { ...validation, findings: await this.#withoutIgnoredFiles() };
  }

  protected override isFree(path: string): boolean {
    return isRunDocument(path);
  }

  protected override async furtherFindings(tree: string): Promise<Finding[]> {
    const { first } = this.speaker.state();
    if (!first || await sourceDiffers(this.checkout.repository, first.tree, tree)) return [];
    const message = `no file outside ${RUN_FOLDER}/ has changed; make the change in the source`;
    return [{ path: "", line: null, rule: "stale", message }];
  }

  protected override hasCommands(): boolean {
    return true;
  }

  protected override async runCommands(): Promise<CheckResults> {
    const checks = await super.runCommands();
    const stated = readFrontmatter(this.checkout.dir, BUILD_REPORT)?.test;
    const test = this.test ?? (typeof stated === "string" && stated.trim() !== "" ? stated : undefined);
    if (test === undefined) return checks;
    const open = await runOpenTests(this.context, test, this.checkout);
    this.#tested = { test, open_tests: open.counts, depends_on: [] };
    return { findings: [...checks.findings, ...open.findings], checklist: [...checks.checklist, ...open.checklist] };
  }

  /** If the builder has written files that no commit holds, the tests must pass without them too. */
  async #withoutIgnoredFiles(): Promise<Finding[]> {
    const { context, checkout: { uncommitted, repository } } = this;
    if (uncommitted.length === 0) return [];
    const tested = this.tested();
    const commit = await makeCommit(repository, (await this.snapshot()).tree, [context.head()], "Build");
    const { findings } = await context.inCopy(commit, (copy) => runOpenTests(context, tested.test, copy));
    if (findings.length === 0) return [];
    tested.depends_on = uncommitted;
    const message = `the tests pass only thanks to files that git ignores, and those are not delivered: ` +
      `${listSome(uncommitted, 20)}. Move them, or change .gitignore. Without them, ${findings[0].message}`;
    return warnOnce(context) ? [{ path: "", line: null, rule: "ignored", message }] : [];
  }
}
