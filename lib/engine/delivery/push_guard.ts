// A push cannot be taken back, so it is refused if it would publish a secret, or commits that the person was not shown.

import type { Flag } from "../../evidence/evidence.ts";
import { readChange } from "../../evidence/flags/change.ts";
import { testPaths } from "../../evidence/flags/files.ts";
import { secretFlags } from "../../evidence/flags/secrets.ts";
import { settingsFolder, workBase } from "../../git/repository.ts";
import { unpushedCommits } from "../../git/unpushed.ts";
import { describeRisk, type Order, type PushRisk } from "../../run/delivery.ts";
import { count, listSome } from "../../text/format.ts";
import type { Run } from "../run.ts";
import { runAsPerson } from "./person.ts";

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
  const { repository, delivery, merged, head } = run.state;
  const commit = delivery.is === "landed" ? delivery.commit : null;
  const parent = commit === null ? merged?.onto ?? await workBase(repository, head) : `${commit}^`;
  // The commit may hold more than the panel examined, such as the sealed tests.
  const places = [...new Set([...secrets, ...commit === null ? [] : await secretsBetween(run, parent, commit)])];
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
export async function guardPush(run: Run, order: Order, Refusal: new (message: string) => Error): Promise<void> {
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
      isCommitted ? `The commit is on ${branch}, but nothing was pushed.` : "Nothing was approved or pushed.",
      ...open.map(describeRisk),
      ...open.map(({ kind }) => remedies[kind]).filter(Boolean),
      `To keep the branch here, approve with --branch and without --push. To push all the same, approve with: ` +
      `--push ${remote} ${risks.map(({ kind }) => `--accept ${kind}`).join(" ")}`,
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

async function secretsBetween(run: Run, from: string, to: string): Promise<string[]> {
  const { files } = await readChange(run.state.repository, from, to);
  return flaggedSecrets(await secretFlags(files, run.secrets, testPaths(run.settings.workspace.tests)));
}
