import { span } from "../lines/line.ts";
import { chopLine } from "../lines/wrap.ts";
import { paragraph } from "../reader/document.ts";
import { openReader } from "../reader/reader.ts";
import { readerViewport } from "../reader/reader_view.ts";
import { BLANK, type Block, block, isAtEnd, lastPage } from "../widgets/blocks.ts";
import { bodyArea } from "../widgets/chrome.ts";
import { SCROLLBACK } from "./activity.ts";
import type { RunModel } from "./model.ts";
import type { Stage } from "./stage.ts";

const REFRESH_MS = 50;
const LONGEST_LINE = 2000;

/** Runs the project's tests and shows their output as it comes. Closing that reader stops them. */
export async function runTests(stage: Stage): Promise<void> {
  const stopper = new AbortController();
  const news: Block[] = [];
  const show = (title: string): void =>
    stage.change((model) => withOutput(model, news.splice(0).slice(-SCROLLBACK), title));
  stage.change((model) => ({
    ...model,
    opened: { subject: "tests", reader: openReader({ blocks: [], sections: [] }, ["Tests · running"]), under: null },
  }));
  const timer = setInterval(() => {
    if (!showsTests(stage.model())) stopper.abort();
    else if (news.length > 0) show("Tests · running");
  }, REFRESH_MS);
  try {
    const problem = await stage.handle.test(AbortSignal.any([stopper.signal, stage.left]), (text) => {
      const line = text.slice(0, LONGEST_LINE);
      news.push(block(line, (width) => chopLine([span(line)], width)));
    });
    news.push(
      BLANK,
      paragraph(
        problem === null ? [span("✓ The tests pass.", "good")] : [span(`✗ The test command ${problem}.`, "bad")],
      ),
    );
    show(problem === null ? "Tests · passed" : "Tests · failed");
  } catch (error) {
    if (stopper.signal.aborted) return stage.tell("The tests were stopped.");
    stage.change((model) => model.opened?.subject === "tests" ? { ...model, opened: null } : model);
    throw error;
  } finally {
    clearInterval(timer);
  }
}

function showsTests({ opened }: RunModel): boolean {
  return opened?.subject === "tests" || opened?.under?.subject === "tests";
}

/** The reader follows the end of the output, unless the person has scrolled back. */
function withOutput(model: RunModel, news: readonly Block[], title: string): RunModel {
  const { opened } = model;
  if (opened?.subject !== "tests") {
    const under = opened?.under && withOutput({ ...model, opened: opened.under }, news, title).opened;
    return opened && under ? { ...model, opened: { ...opened, under } } : model;
  }
  const { reader, reader: { document } } = opened;
  const viewport = readerViewport(reader, bodyArea(model.size));
  const blocks = [...document.blocks, ...news].slice(-SCROLLBACK);
  const top = isAtEnd(document.blocks, reader.top, viewport) ? lastPage(blocks, viewport) : reader.top;
  return {
    ...model,
    opened: { ...opened, reader: { ...reader, document: { blocks, sections: [] }, top, tabs: [title] } },
  };
}
