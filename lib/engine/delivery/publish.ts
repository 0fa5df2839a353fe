import { existsSync } from "node:fs";
import { join } from "node:path";
import { readChange } from "../../evidence/flags/change.ts";
import { testPaths } from "../../evidence/flags/files.ts";
import { secretFlags } from "../../evidence/flags/secrets.ts";
import type { Flag } from "../../evidence/report.ts";
import { pushCommand, track, unpushedCommits } from "../../git/branches.ts";
import { branchTip, settingsFolder } from "../../git/repository.ts";
import { commitsNotOn, isStrangers } from "../../git/reviewed.ts";
import { type Approval, describeRisk, type PushRisk, subjectLine } from "../../run/delivery.ts";
import { Failure } from "../../run/failure.ts";
import { recordsFolder, workFolder } from "../../store/folders.ts";
import { flushPaths, remove } from "../../system/files.ts";
import { type Job, supervise } from "../../system/supervise.ts";
import { count, listSome } from "../../text/format.ts";
import { lastLines, oneLine } from "../../text/sanitize.ts";
import { resultOf, type ShellResult } from "../../verify/check.ts";
import type { Run } from "../run.ts";
import { withScratch } from "../workspace/temporary.ts";
import { reportPath } from "./report.ts";
import { parentFor } from "./target.ts";

/** The file in the run's folder which says that `delivery.then` has succeeded. */
const RECEIPT = "then.done";
/** The shell writes the receipt itself, so a command that succeeds just as the engine dies is not run again. */
const WITH_RECEIPT = '/bin/sh -c "$1" && : > "$2"';

/** Pushes what has landed, and for a new branch runs `delivery.then`. Throws `Failure` if either fails. */
export async function publish(run: Run): Promise<void> {
  const { state: { delivery, order, repository }, settings } = run;
  if (delivery.is !== "landed" || !order) return;
  const { branch, remote } = order;
  // With nothing new, a review pushes the commits that were approved.
  const approved = delivery.commit ?? (repository.review && branch === null ? await parentFor(run) : null);
  if (approved !== null && remote !== null && !delivery.pushed) {
    await guardPush(run, order, Failure);
    await push(run, remote, branch ?? repository.branch, approved, branch !== null);
    run.persist({ type: "delivery", delivery: { ...delivery, pushed: true } });
  }
  if (delivery.commit === null || branch === null) return;
  const { then, branch: usualBranch, push: usualRemote } = settings.delivery ?? {};
  // A project that delivers to a branch and never pushes has `then` take it from there.
  const isDue = remote !== null || (usualBranch !== undefined && usualRemote === undefined);
  if (then === undefined || !isDue || existsSync(join(run.dir, RECEIPT))) return;
  if (await isStrangers(repository, await parentFor(run))) {
    return run.log("warning", `delivery.then is not run, since you have not checked ${repository.review?.name} out.`);
  }
  await runThen(run, then, delivery.commit, {
    GATEHOUSE_BRANCH: branch,
    GATEHOUSE_TARGET: run.state.repository.branch,
    GATEHOUSE_COMMIT: delivery.commit,
    GATEHOUSE_TITLE: subjectLine(order.message),
    GATEHOUSE_BODY_FILE: reportPath(run.dir),
  });
}

async function push(run: Run, remote: string, branch: string, commit: string, isNew: boolean): Promise<void> {
  const { repository } = run.state;
  const { problem, output } = await runAsPerson(run, {
    command: pushCommand(remote, branch, commit, isNew),
    cwd: settingsFolder(repository),
    env: { GIT_TERMINAL_PROMPT: "0" },
  });
  if (problem !== null) {
    const why = output.includes("(stale info)")
      ? `${remote} already has another branch of that name.`
      : /\((fetch first|non-fast-forward)\)/.test(output)
      ? `${branch} has moved on ${remote}, and is never forced. Pull it and push with git, then end the run with: gatehouse approve --merge`
      : lastLines(output, 12);
    throw new Failure(`The commit is on ${branch}, but the push to ${remote} ${problem}.\n${why}`.trimEnd());
  }
  if (isNew) await track(repository, branch, remote);
  // A forge answers a new branch with the address at which to open a pull request.
  const said = output.split("\n").filter((line) => /^remote: *\S/.test(line)).slice(-8).map((line) => line.trimEnd());
  run.log("info", [`Pushed ${branch} to ${remote}.`, ...said].join("\n"));
}

/** It runs in a checkout of the branch, since the forges' programs propose the branch that is checked out. */
async function runThen(run: Run, command: string, commit: string, env: Record<string, string>): Promise<void> {
  const { repository } = run.state;
  const branch = env.GATEHOUSE_BRANCH;
  const tip = await branchTip(repository, branch) ?? commit;
  const { problem, output } = await withScratch(
    run,
    tip,
    ({ dir: cwd }) =>
      runAsPerson(run, { command: ["/bin/sh", "-c", WITH_RECEIPT, "then", command, join(run.dir, RECEIPT)], cwd, env }),
    branch,
  )
    .finally(() => remove(workFolder(run.dir)));
  if (problem !== null) {
    const what = `delivery.then, \`${oneLine(command)}\`, ${problem}`;
    throw new Failure(`The commit is on ${branch}, but ${what}.\n${lastLines(output, 12)}`.trimEnd());
  }
  flushPaths(run.dir, [RECEIPT]);
  run.log("info", `Ran delivery.then.\n${lastLines(output, 8, 1000)}`.trimEnd());
}

// A push cannot be taken back, so it is refused if it would publish a secret, or commits that the person was not shown.

/** The secrets that a panel flags, each as "path:line". */
export function flaggedSecrets(flags: Flag[]): string[] {
  return flags.filter(({ kind }) => kind === "secret").map(({ path, line }) => line ? `${path}:${line}` : path);
}

/** What a push of the run's work to `remote` would publish that needs the person's consent. `published` are commits that the remote is known to have. */
export async function pushRisks(
  run: Run,
  remote: string | null,
  secrets: string[] = [],
  published: string[] = [],
): Promise<PushRisk[]> {
  if (remote === null) return [];
  const { repository, delivery, shown, order } = run.state;
  const commit = delivery.is === "landed" ? delivery.commit : null;
  const parent = commit === null || repository.review || order?.commits
    ? shown?.change.base ?? repository.base
    : `${commit}^`;
  // The commit may hold more than the panel examined, such as the sealed tests. So may a reviewed branch's earlier commits.
  const commits = [
    ...commit ? order?.commits ? await commitsNotOn(repository, remote, parent, commit) : [commit] : [],
    ...repository.review ? await commitsNotOn(repository, remote, parent, await parentFor(run)) : [],
  ];
  const hidden: string[] = [];
  for (const it of commits) hidden.push(...await secretsBetween(run, `${it}^`, it));
  const places = [...new Set([...secrets, ...hidden])];
  const unpushed = await unpushedCommits(repository, parent, remote, published);
  const risks: PushRisk[] = [];
  if (places.length > 0) risks.push({ kind: "secret", what: `what looks like a secret, at ${listSome(places, 3)}` });
  if (unpushed.length > 0) {
    const commits = count(unpushed.length, "earlier commit");
    risks.push({ kind: "unpushed", what: `${commits} that ${remote} is not known to have: ${listSome(unpushed, 3)}` });
  }
  return risks.map(({ kind, what }) => ({ kind, what: run.clean(what) }));
}

/** Throws a `Refusal` if the order's push has a risk that the person has not accepted. */
export async function guardPush(run: Run, order: Approval, Refusal: new (message: string) => Error): Promise<void> {
  const { branch, remote, accepted = [] } = order;
  if (remote === null) return;
  const isOpen = ({ kind }: PushRisk): boolean => !accepted.includes(kind);
  let risks = await pushRisks(run, remote, order.secrets);
  if (risks.some((risk) => risk.kind === "unpushed" && isOpen(risk))) {
    risks = await pushRisks(run, remote, order.secrets, await askRemote(run, remote));
  }
  const open = risks.filter(isOpen);
  if (open.length === 0) return;
  const isCommitted = run.state.delivery.is === "landed";
  const remedies = {
    secret: isCommitted ? "" : "Have the secret removed with: gatehouse modify",
    unpushed: `If ${remote} has those commits by now, run: git fetch ${remote}`,
  };
  throw new Refusal(
    [
      isCommitted
        ? `The commit is on ${branch ?? run.state.repository.branch}, but nothing was pushed.`
        : "Nothing was approved or pushed.",
      ...open.map(describeRisk),
      ...open.map(({ kind }) => remedies[kind]).filter(Boolean),
      `To keep the branch here, approve with ${
        branch === null ? "--merge" : "--branch"
      } and without --push. To push all the same, approve with: ` +
      `${branch === null ? "--merge " : ""}--push ${remote} ${risks.map(({ kind }) => `--accept ${kind}`).join(" ")}`,
    ].join("\n"),
  );
}

/** Where the remote has its default branch and the run's target. A CI job's checkout often has no record of that. */
async function askRemote(run: Run, remote: string): Promise<string[]> {
  const { repository } = run.state;
  const { output } = await runAsPerson(run, {
    command: ["git", "ls-remote", "--", remote, "HEAD", `refs/heads/${repository.branch}`],
    cwd: settingsFolder(repository),
    env: { GIT_TERMINAL_PROMPT: "0" },
  });
  return output.match(/^[0-9a-f]{40,64}(?=\s)/gm) ?? [];
}

/** The secrets that a change adds, each as "path:line". */
export async function secretsBetween(run: Run, from: string, to: string): Promise<string[]> {
  const { files } = await readChange(run.state.repository, from, to);
  return flaggedSecrets(await secretFlags(files, run.secrets, testPaths(run.settings.workspace.tests)));
}

const KEPT_OUTPUT = 16_000;

/** Runs a command as the person would: outside the sandbox, with their hooks and credentials, but with no terminal. */
export async function runAsPerson(run: Run, job: Pick<Job, "command" | "cwd" | "env" | "input">): Promise<ShellResult> {
  const { timeout } = run.settings.limits;
  let output = "";
  const outcome = await supervise({
    ...job,
    env: { GATEHOUSE_RUN: run.state.run_id, ...job.env },
    timeoutMs: timeout,
    signal: run.signal,
    records: recordsFolder(run.dir),
    onLine: (line) => void (output = `${output}${run.clean(line)}\n`.slice(-KEPT_OUTPUT)),
  });
  run.checkStopped();
  return resultOf(outcome, timeout, output);
}
