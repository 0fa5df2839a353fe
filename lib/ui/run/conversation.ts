import { span } from "../lines/line.ts";
import { wrapText } from "../lines/wrap.ts";
import { paragraph } from "../reader/document.ts";
import { openReader, showBlock } from "../reader/reader.ts";
import { readerViewport } from "../reader/reader_view.ts";
import { BLANK, type Block, block } from "../widgets/blocks.ts";
import { bodyArea } from "../widgets/chrome.ts";
import { textBox } from "../widgets/text_box.ts";
import { type Exchange, type RunModel, withMessage } from "./model.ts";
import type { Stage } from "./stage.ts";

/** The model with its questions and their answers on the screen, from the last question on. */
export function showingAnswers(model: RunModel): RunModel {
  const parts = model.exchanges.map(exchangeBlocks);
  const reader = openReader({ blocks: parts.flat(), sections: [] }, ["Questions"]);
  const reading = { reader, viewport: readerViewport(reader, bodyArea(model.size)) };
  return {
    ...model,
    unreadAnswer: false,
    opened: { subject: "answers", reader: showBlock(reading, parts.slice(0, -1).flat().length, 0), under: null },
  };
}

/** Puts a question to the agent. The person can go on reading while it answers. If that fails, the text is kept. */
export async function ask(stage: Stage, question: string): Promise<void> {
  const asked: Exchange = { question, answer: null };
  stage.change((model) =>
    showingAnswers({ ...withMessage(model, "ask", textBox()), dialog: null, exchanges: [...model.exchanges, asked] })
  );
  const settle = (outcome: Exchange[]): void =>
    stage.change((model) => {
      const settled = { ...model, exchanges: model.exchanges.flatMap((it) => it === asked ? outcome : [it]) };
      if (model.opened?.subject !== "answers") return settled;
      return settled.exchanges.length > 0 ? showingAnswers(settled) : { ...settled, opened: null };
    });
  try {
    const answer = await stage.handle.ask(question, stage.left);
    const { markdownDocument } = await import("../reader/markdown.ts");
    settle([{ question, answer: markdownDocument(answer).blocks }]);
  } catch (error) {
    settle([]);
    stage.change((model) => withMessage(model, "ask", textBox(question)));
    throw error;
  }
  if (stage.model().opened?.subject === "answers") return;
  stage.change((model) => ({ ...model, unreadAnswer: true }));
  stage.tell("The agent has answered. A shows it.");
}

function exchangeBlocks({ question, answer }: Exchange): Block[] {
  const asked = block(question, (width) => wrapText(question, width, "strong", [span("▸ ", "heading")]));
  const answered = answer?.length
    ? answer
    : [paragraph([span(answer === null ? "Waiting for the answer…" : "The agent gave no answer.", "faint")])];
  return [asked, BLANK, ...answered, BLANK];
}
