import { applying } from "../../evidence/evidence.ts";
import { deliveryQuestion, type Destination, WITHOUT_COMMIT } from "../../run/delivery.ts";
import type { Choice, Decision, Waiting } from "../../run/panel.ts";
import type { RunStatus } from "../../run/status.ts";
import { count } from "../../text/format.ts";
import { sanitize } from "../../text/sanitize.ts";
import { gap, type Line, lineWidth, restyle, span } from "../lines/line.ts";
import { editText } from "../terminal/editor.ts";

/** One of a checkpoint's four choices, as it is offered. */
interface Offer {
  choice: Choice;
  icon: string;
  label: string;
  enabled: boolean;
  /** What choosing it does. */
  meaning: string;
}

/** Always four, in the order of their keys. */
export function offers(waiting: Waiting): Offer[] {
  const { delivery, choices } = waiting;
  const offer = (choice: Choice, icon: string, label: string, meaning: string): Offer => {
    return { choice, icon, label, meaning, enabled: choices.includes(choice) };
  };
  return [
    offer("approve", "✅", "Approve", meaningOfApproval(waiting)),
    offer("modify", "📝", "Modify", "send feedback and review again"),
    offer("skip", "⏭️", "Skip remaining", "approve, and pause no more until Delivery"),
    offer(delivery ? "reject" : "abort", "🛑", delivery ? "Reject" : "Abort", "discard the run and its work"),
  ];
}

function meaningOfApproval({ delivery, commit, panel }: Waiting): string {
  if (panel.findings.length > 0) return "validate the files again";
  if (panel.blocked) return "try again, once the obstacle is out of the way";
  if (commit?.no_commit && !commit.remote) return WITHOUT_COMMIT[commit.no_commit];
  if (commit?.branch) return `commit the work to a new branch${commit.remote ? ", and push it" : ""}`;
  return delivery ? "merge the work as one commit" : "accept this work and go on";
}

/** Whether a choice ends the run and throws its work away. */
export function discards(choice: Decision["choice"]): boolean {
  return choice === "abort" || choice === "reject";
}

/** Why a disabled choice cannot be made. */
export function whyDisabled({ choice, label }: Offer, waiting: Waiting): string {
  return choice === "skip" && waiting.delivery
    ? "Delivery cannot be skipped: nothing is merged without approval."
    : `${label} is not available at this checkpoint.`;
}

/** The question to ask before a choice that cannot be taken back; null for the others. */
function confirmation(choice: Choice, waiting: Waiting, branch: string): string | null {
  if (choice === "abort") return "Abort this run and discard its work?";
  if (choice === "reject") return "Reject this run and discard its work?";
  if (choice !== "approve" || !waiting.delivery) return null;
  return deliveryQuestion("this work", waiting, branch);
}

/** The choices side by side, on as many rows as `width` needs. The one at index `selected` is marked. */
export function choiceLines(waiting: Waiting, width: number, ascii: boolean, selected: number = -1): Line[] {
  const rows: Line[] = [];
  offers(waiting).forEach(({ icon, label, enabled }, index) => {
    const name = [
      span(`${index + 1} `, "heading"),
      ...(ascii ? [] : [span(icon), gap(1)]),
      span(enabled ? label : `${label} (disabled)`),
    ];
    const cell = index === selected
      ? [span("▸", "heading"), ...restyle([gap(1), ...name, gap(1)], "selected")]
      : [gap(2), ...(enabled ? name : restyle(name, "faint")), gap(1)];
    const last = rows.at(-1);
    if (last && lineWidth(last) + lineWidth(cell) <= width) rows[rows.length - 1] = [...last, ...cell];
    else rows.push(cell);
  });
  return rows;
}

/** "2 comments and 1 answer". */
export function describeUnsent(comments: number, answers: number): string {
  return applying([comments > 0 && count(comments, "comment"), answers > 0 && count(answers, "answer")]).join(" and ");
}

/** "2 comments have not been sent." */
export function unsentWarning(comments: number, answers: number): string {
  return `${describeUnsent(comments, answers)} ${comments + answers === 1 ? "has" : "have"} not been sent.`;
}

/** The question to ask before a choice that cannot be taken back, or that passes over `unsent` comments or `answers`; else null. */
export function questionBefore(
  choice: Choice,
  waiting: Waiting,
  branch: string,
  unsent: number,
  answers: number,
): string | null {
  const question = confirmation(choice, waiting, branch);
  if (unsent + answers === 0 || (choice !== "approve" && choice !== "skip")) return question;
  return `${unsentWarning(unsent, answers)} ${question ?? "Approve all the same?"}`;
}

/** As in git, this line and all below it are no part of the message. A line that only starts with "#" is. */
const SCISSORS = "# ------------------------ >8 ------------------------";

/** The words of the command that delivers as the panel shows, fit to be pasted into a shell. */
export function approvalWords({ commit }: { commit?: Destination }): string {
  if (commit?.no_commit === "unwanted") return "approve --no-commit";
  const push = commit?.remote ? ` --push ${quoted(commit.remote)}` : "";
  return `approve ${commit?.branch ? `--branch ${quoted(commit.branch)}` : "--merge"}${push}`;
}

/** The words of the command that starts another round on the branch that a run has delivered. */
export function reviewWords(branch: string, { repository }: RunStatus): string {
  return `review ${quoted(branch)} --base ${quoted(repository.review?.against ?? repository.branch)}`;
}

/** Whether the panel has said that the target has moved, and the work has yet to be checked against it. */
export function meansWhenGreen({ waiting, delivery: { outlook, checked_on } }: RunStatus): boolean {
  return !waiting?.commit?.branch && !waiting?.commit?.no_commit &&
    (outlook?.is === "clean" || outlook?.is === "moved") && outlook.tip !== checked_on;
}

/** Whether Approve would merge, and the work is known to conflict with its target. */
export function meetsConflict({ waiting, delivery: { outlook } }: RunStatus): boolean {
  return !waiting?.commit?.branch && !waiting?.commit?.no_commit && outlook?.is === "conflicts";
}

/** Whether the commit-msg hook refused the message after this process began, when the person is there to fix it. */
export function wasJustRefused({ waiting, delivery }: RunStatus): boolean {
  return delivery.message_refused && Date.parse(waiting?.presented_at ?? "") > performance.timeOrigin;
}

/** The commit message after the person has edited it; null if they have left it as it was, or empty. */
export async function editMessage({ waiting, delivery }: RunStatus, env: NodeJS.ProcessEnv): Promise<string | null> {
  const before = waiting?.commit?.message ?? "";
  const complaint = delivery.message_refused ? sanitize(delivery.obstacle ?? "").split("\n").slice(1) : null;
  const help = [
    "Write the commit message above that line. Gatehouse adds its trailer.",
    ...complaint === null ? [] : ["", "Your commit-msg hook refused it:", ...complaint],
  ];
  const draft = [before, "", SCISSORS, ...help.map((line) => `# ${line}`.trimEnd()), ""].join("\n");
  const after = (await editText(draft, env)).split(SCISSORS)[0].replace(/\r$/gm, "").trim();
  return after === "" || after === before ? null : after;
}

function quoted(word: string): string {
  return /^[\w./@+-]+$/.test(word) ? word : `'${sanitize(word).replaceAll("'", "'\\''")}'`;
}
