import type { Choice, Waiting } from "../../run/panel.ts";
import { count } from "../../text/format.ts";
import { confirmation } from "./choices.ts";

/** "2 comments have not been sent." */
export function unsentWarning(unsent: number): string {
  return `${count(unsent, "comment has", "comments have")} not been sent.`;
}

/** The question to ask before a choice that cannot be taken back, or that passes over `unsent` comments; else null. */
export function questionBefore(choice: Choice, waiting: Waiting, branch: string, unsent: number): string | null {
  const question = confirmation(choice, waiting, branch);
  if (unsent === 0 || (choice !== "approve" && choice !== "skip")) return question;
  return `${unsentWarning(unsent)} ${question ?? "Approve all the same?"}`;
}
