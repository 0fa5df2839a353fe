import type { Finding } from "../../contracts/contract.ts";
import { GatehouseError } from "../../errors.ts";
import { criteriaEntries, type Detail, survivorLine } from "../../evidence/evidence.ts";
import type { RunStatus } from "../../run/status.ts";
import type { Exhibit } from "../../verify/exhibits.ts";
import { gap, span } from "../lines/line.ts";
import { chopLine, foldLong, quote, wrapText } from "../lines/wrap.ts";
import { paragraph, sectioned, sourceDocument, type TextDocument } from "../reader/document.ts";
import { markdownDocument } from "../reader/markdown.ts";
import { openReader, type Reader, showBlock } from "../reader/reader.ts";
import { fullPage } from "../reader/view.ts";
import { fileDocument } from "../review/load.ts";
import { describeFlag, findingLines, flagMark } from "../status/panel.ts";
import type { RunHandle } from "../status/run_handle.ts";
import { BLANK, block, isAtEnd, lastPage, type TextBlock } from "../widgets/blocks.ts";
import { textBox } from "../widgets/text_box.ts";
import { type ActivityLog, SCROLLBACK } from "./activity.ts";
import { type Exchange, type PageContext, type ReaderSubject, type RunModel, withMessage } from "./model.ts";

/** A reader of `subject`, at the tab with that index or else at the most useful one. */
export async function readSubject(
  handle: RunHandle,
  model: RunModel,
  subject: ReaderSubject,
  tab?: number,
): Promise<Reader> {
  const { state, activity, size } = model;
  switch (subject) {
    case "findings":
      return openReader(resultsDocument(state, activity.validation, handle.exhibits()), ["Findings and tests"]);
    case "activity": {
      const reader = openReader({ blocks: activity.blocks, sections: [] }, ["Activity"]);
      return { ...reader, top: lastPage(activity.blocks, fullPage(reader, size).viewport) };
    }
    case "prompts": {
      const prompts = handle.prompts();
      if (prompts.length === 0) throw new GatehouseError("No prompt has been stored for this run.");
      const index = Math.min(tab ?? Infinity, prompts.length - 1);
      const document = sourceDocument(prompts[index].read(), "");
      return openReader(document, prompts.map(({ title }) => title), index);
    }
    case "sealed": {
      const files = handle.sealedTests();
      if (files.length === 0) throw new GatehouseError("This run has no sealed tests.");
      const index = Math.min(tab ?? 0, files.length - 1);
      const { title, text } = files[index];
      return openReader(await fileDocument(title, text), files.map((it) => `Sealed: ${it.title}`), index);
    }
  }
}

/** Findings, the steps' evidence in full, and what only the person may see. */
function resultsDocument(
  state: RunStatus,
  validation: ActivityLog["validation"],
  exhibits: readonly Exhibit[],
): TextDocument {
  const { waiting, failure, details } = state;
  const findings = waiting?.panel.findings ?? failure?.findings ?? validation?.findings ?? [];
  const { notes = [], rows = [], survivors = [], criteria, confidence } = waiting?.panel ?? {};
  const plain = (text: string): TextBlock[] => entryBlocks({ text, is: "plain" });
  return sectioned([
    ["Flags", (waiting?.panel.flags ?? []).map((flag) => paragraph([span(describeFlag(flag))], flagMark(flag)))],
    [
      "Notes",
      notes.flatMap((note) =>
        note.split("\n").map((row, index) => paragraph([span(row)], [index === 0 ? span("! ", "warning") : gap(2)]))
      ),
    ],
    ["Acceptance criteria", criteriaEntries(criteria).flatMap(entryBlocks)],
    ["Lines that no test holds", survivors.flatMap((it) => plain(survivorLine(it)))],
    ["Findings", findings.length > 0 ? findings.map(findingBlock) : [verdict(true, "None")]],
    [
      `Last validation (${validation?.step})`,
      (validation?.checklist ?? []).map(({ label, type, ok }) => verdict(ok, type === "check" ? `$ ${label}` : label)),
    ],
    ...details.map(({ title, entries }) => [title, entries.flatMap(entryBlocks)] as const),
    [
      "Figures",
      [...confidence ? [{ label: "Confidence", value: confidence.reasons.join(", ") }] : [], ...rows]
        .flatMap(({ label, value }) => plain(`${label}: ${value}`)),
    ],
    ...exhibits.map(({ title, text }) => [title, quoted(text)] as const),
    ...(waiting?.panel.last_words ?? []).map(({ step, text }) => [`Last words of ${step}`, quoted(text)] as const),
    ["The agent's last words", quoted(failure?.last_words ?? "")],
  ]);
}

function entryBlocks({ text, is }: Detail["entries"][number]): TextBlock[] {
  if (is === "quote") return quoted(text);
  return [is === "plain" ? paragraph([span(text)], [gap(2)]) : verdict(is === "good", text)];
}

function findingBlock(finding: Finding): TextBlock {
  return block(`${finding.path} ${finding.message}`, (width) => foldLong(findingLines([finding], width), width, width));
}

function verdict(ok: boolean, text: string): TextBlock {
  return paragraph([span(text)], [ok ? span("✓ ", "good") : span("✗ ", "bad")]);
}

function quoted(text: string): TextBlock[] {
  if (text.trim() === "") return [];
  return text.trimEnd().split("\n").map((row) =>
    block(row, (width) => quote(row, width - 2).map((it) => [gap(2), ...it]))
  );
}

const REFRESH_MS = 50;
const LONGEST_LINE = 2000;

/** Runs the project's tests and shows their output as it comes. Closing that reader stops them. */
export async function runTests(context: PageContext): Promise<void> {
  const stopper = new AbortController();
  const news: TextBlock[] = [];
  const show = (title: string): void =>
    context.change((model) => withOutput(model, news.splice(0).slice(-SCROLLBACK), title));
  context.change((model) => ({
    ...model,
    opened: { subject: "tests", reader: openReader({ blocks: [], sections: [] }, ["Tests · running"]), under: null },
  }));
  const timer = setInterval(() => {
    if (!showsTests(context.model())) stopper.abort();
    else if (news.length > 0) show("Tests · running");
  }, REFRESH_MS);
  try {
    const problem = await context.handle.test(AbortSignal.any([stopper.signal, context.left]), (text) => {
      const line = text.slice(0, LONGEST_LINE);
      news.push(block(line, (width) => chopLine([span(line)], width)));
    });
    const result = problem === null ? span("✓ The tests pass.", "good") : span(`✗ The test command ${problem}.`, "bad");
    news.push(BLANK, paragraph([result]));
    show(problem === null ? "Tests · passed" : "Tests · failed");
  } catch (error) {
    if (stopper.signal.aborted) return context.tell("The tests were stopped.");
    context.change((model) => model.opened?.subject === "tests" ? { ...model, opened: null } : model);
    throw error;
  } finally {
    clearInterval(timer);
  }
}

function showsTests({ opened }: RunModel): boolean {
  return opened?.subject === "tests" || opened?.under?.subject === "tests";
}

/** The reader follows the end of the output, unless the person has scrolled back. */
function withOutput(model: RunModel, news: readonly TextBlock[], title: string): RunModel {
  const { opened } = model;
  if (opened?.subject !== "tests") {
    const under = opened?.under && withOutput({ ...model, opened: opened.under }, news, title).opened;
    return opened && under ? { ...model, opened: { ...opened, under } } : model;
  }
  const { reader, reader: { document } } = opened;
  const { viewport } = fullPage(reader, model.size);
  const blocks = [...document.blocks, ...news].slice(-SCROLLBACK);
  const top = isAtEnd(document.blocks, reader.top, viewport) ? lastPage(blocks, viewport) : reader.top;
  return {
    ...model,
    opened: { ...opened, reader: { ...reader, document: { blocks, sections: [] }, top, tabs: [title] } },
  };
}

/** The model with its questions and their answers on the screen, from the last question on. */
export function showingAnswers(model: RunModel): RunModel {
  const parts = model.exchanges.map(exchangeBlocks);
  const reader = openReader({ blocks: parts.flat(), sections: [] }, ["Questions"]);
  const reading = fullPage(reader, model.size);
  return {
    ...model,
    unreadAnswer: false,
    opened: { subject: "answers", reader: showBlock(reading, parts.slice(0, -1).flat().length, 0), under: null },
  };
}

/** Puts a question to the agent. The person can go on reading while it answers. If that fails, the text is kept. */
export async function ask(context: PageContext, question: string, step: string | null): Promise<void> {
  const asked: Exchange = { question, answer: null };
  context.change((model) =>
    showingAnswers({ ...withMessage(model, "ask", textBox()), dialog: null, exchanges: [...model.exchanges, asked] })
  );
  const settle = (outcome: Exchange[]): void =>
    context.change((model) => {
      const settled = { ...model, exchanges: model.exchanges.flatMap((it) => it === asked ? outcome : [it]) };
      if (model.opened?.subject !== "answers") return settled;
      return settled.exchanges.length > 0 ? showingAnswers(settled) : { ...settled, opened: null };
    });
  try {
    const answer = await context.handle.ask(question, context.left, step ?? undefined);
    settle([{ question, answer: markdownDocument(answer).blocks }]);
  } catch (error) {
    settle([]);
    context.change((model) => withMessage(model, "ask", textBox(question)));
    throw error;
  }
  if (context.model().opened?.subject === "answers") return;
  context.change((model) => ({ ...model, unreadAnswer: true }));
  context.tell("The agent has answered. A shows it.");
}

function exchangeBlocks({ question, answer }: Exchange): TextBlock[] {
  const asked = block(question, (width) => wrapText(question, width, "strong", [span("▸ ", "heading")]));
  const answered = answer?.length
    ? answer
    : [paragraph([span(answer === null ? "Waiting for the answer…" : "The agent gave no answer.", "faint")])];
  return [asked, BLANK, ...answered, BLANK];
}
