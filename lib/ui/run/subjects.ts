import { GatehouseError } from "../../errors.ts";
import { sourceDocument } from "../reader/document.ts";
import { openReader, type Reader } from "../reader/reader.ts";
import { readerViewport } from "../reader/reader_view.ts";
import { fileDocument } from "../review/artifact.ts";
import type { RunHandle } from "../status/run_handle.ts";
import { lastPage } from "../widgets/blocks.ts";
import { bodyArea } from "../widgets/chrome.ts";
import type { RunModel, Subject } from "./model.ts";
import { resultsDocument } from "./results.ts";

/** A reader of `subject`, at the tab with that index or else at the most useful one. */
export async function readSubject(handle: RunHandle, model: RunModel, subject: Subject, tab?: number): Promise<Reader> {
  const { state, activity, size } = model;
  switch (subject) {
    case "findings":
      return openReader(resultsDocument(state, activity.validation, await handle.exhibits()), ["Findings and tests"]);
    case "activity": {
      const reader = openReader({ blocks: activity.blocks, sections: [] }, ["Activity"]);
      return { ...reader, top: lastPage(activity.blocks, readerViewport(reader, bodyArea(size))) };
    }
    case "prompts": {
      const prompts = handle.prompts();
      if (prompts.length === 0) throw new GatehouseError("No prompt has been stored for this run.");
      const index = Math.min(tab ?? Infinity, prompts.length - 1);
      const document = sourceDocument(prompts[index].read(), "");
      return openReader(document, prompts.map(({ title }) => title), index);
    }
    case "sealed": {
      const files = await handle.sealedTests();
      if (files.length === 0) throw new GatehouseError("This run has no sealed tests.");
      const index = Math.min(tab ?? 0, files.length - 1);
      const { title, text } = files[index];
      return openReader(await fileDocument(title, text), files.map((it) => `Sealed: ${it.title}`), index);
    }
  }
}
