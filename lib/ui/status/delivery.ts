import type { Destination } from "../../run/delivery.ts";
import type { RunStatus } from "../../run/status.ts";
import { sanitize } from "../../text/sanitize.ts";
import { editText } from "../terminal/editor.ts";

/** As in git, this line and all below it are no part of the message. A line that only starts with "#" is. */
const SCISSORS = "# ------------------------ >8 ------------------------";

/** The words of the command that delivers as the panel shows, fit to be pasted into a shell. */
export function approvalWords({ commit }: { commit?: Destination }): string {
  if (!commit?.branch) return "approve --merge";
  return `approve --branch ${quoted(commit.branch)}${commit.remote === null ? "" : ` --push ${quoted(commit.remote)}`}`;
}

/** Whether the panel has said that the target has moved, and the work has yet to be checked against it. */
export function meansWhenGreen({ waiting, delivery: { outlook, checked_on } }: RunStatus): boolean {
  return !waiting?.commit?.branch && (outlook?.is === "clean" || outlook?.is === "moved") && outlook.tip !== checked_on;
}

/** Whether Approve would merge, and the work is known to conflict with its target. */
export function meetsConflict({ waiting, delivery: { outlook } }: RunStatus): boolean {
  return !waiting?.commit?.branch && outlook?.is === "conflicts";
}

/** Whether the commit-msg hook has refused the message since this process began, so that the person is there to mend it. */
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
