import { createInterface } from "node:readline";
import { acceptingRisks } from "../../run/delivery.ts";
import type { Decision, Waiting } from "../../run/panel.ts";
import { sanitize } from "../../text/sanitize.ts";
import { describeUnsent, offers, questionBefore, whyDisabled } from "../status/choices.ts";
import { takeTypeAhead } from "../terminal/terminal.ts";

/** Asks on a line for one of the four choices, by number or name. Null if the person leaves or the input ends. */
export async function askDecision(
  waiting: Waiting,
  branch: string,
  comments: number,
  answers: number,
): Promise<Decision | null> {
  const unsent = comments + answers;
  for (;;) {
    const answer = (await askLine("Choose 1-4, or q to leave the run waiting: "))?.toLowerCase();
    if (answer === undefined || answer === "q") return null;
    const offer = offers(waiting).find(({ choice }, index) => answer === `${index + 1}` || answer === choice);
    if (!offer) continue;
    if (!offer.enabled) {
      process.stdout.write(`${whyDisabled(offer, waiting)}\n`);
    } else if (offer.choice === "modify") {
      const feedback = await askLine(
        unsent > 0
          ? `Feedback, to send with ${describeUnsent(comments, answers)} (it may be empty): `
          : "Feedback (an empty line goes back): ",
      );
      if (feedback === undefined) return null;
      if (feedback !== "" || unsent > 0) return { choice: "modify", feedback };
    } else {
      const question = questionBefore(offer.choice, waiting, branch, comments, answers);
      const confirmed = question === null || await askYesOrNo(question);
      if (confirmed === undefined) return null;
      if (!confirmed) continue;
      const isOffered = offer.choice === "approve" && waiting.delivery && waiting.panel.only_sealed;
      const withTests = isOffered &&
        await askYesOrNo("Only the sealed tests hold this change. Add them to the commit?");
      if (isOffered && withTests === undefined) return null;
      return { choice: offer.choice, delivery: acceptingRisks(waiting, withTests ? { withTests } : undefined) };
    }
  }
}

/** Asks a question on a line. Only "y" or "yes" agrees. */
export async function confirm(question: string): Promise<boolean> {
  return await askYesOrNo(question) ?? false;
}

async function askYesOrNo(question: string): Promise<boolean | undefined> {
  const answer = await askLine(`${sanitize(question)} [y/N] `);
  return answer === undefined ? undefined : /^y(es)?$/i.test(answer);
}

/** The next line typed after the prompt, edited by the terminal itself; undefined on Ctrl-C or at the end of input. */
function askLine(prompt: string): Promise<string | undefined> {
  const { stdin, stdout } = process;
  if (stdin.readableEnded) return Promise.resolve(undefined);
  if (stdin.isTTY) {
    stdin.setRawMode(true);
    takeTypeAhead();
    stdin.setRawMode(false);
    if (stdin.readableLength > 0) stdin.read();
  }
  return new Promise((resolve) => {
    const reader = createInterface({ input: stdin, terminal: false });
    let answer: string | undefined;
    // At the end of input, readline hands over an unfinished line, which nobody sent.
    reader.once("line", (line) => {
      if (!stdin.readableEnded) answer = line.trim();
      reader.close();
    });
    const close = (): void => reader.close();
    process.on("SIGINT", close);
    reader.once("error", close);
    reader.once("close", () => {
      process.off("SIGINT", close);
      if (answer === undefined) stdout.write("\n");
      resolve(answer);
    });
    stdout.write(prompt);
  });
}
