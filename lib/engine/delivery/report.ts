import { join } from "node:path";
import { criteriaEntries, type Detail, survivorLine } from "../../evidence/evidence.ts";
import { detailsOf } from "../../panel/panel.ts";
import { subjectLine, trailerOf } from "../../run/delivery.ts";
import type { Panel } from "../../run/panel.ts";
import { writeDurably } from "../../system/files.ts";
import { fenced, paragraphs } from "../../text/format.ts";
import type { Run } from "../run.ts";

/** The file that `delivery.then` is given, and that stays in the run's folder. */
export function reportPath(runDir: string): string {
  return join(runDir, "evidence.md");
}

/** Stores the message's body and the evidence that was approved as Markdown, fit to describe a pull request. */
export function writeReport(run: Run, panel: Panel, message: string): void {
  const report = paragraphs(
    message.slice(subjectLine(message).length),
    evidenceAsMarkdown(run, panel).trimEnd(),
    trailerOf(run.state.run_id),
  );
  writeDurably(reportPath(run.dir), run.clean(report));
}

/** A panel and the run's details as Markdown, with these `notes`. */
export function evidenceAsMarkdown(
  run: Run,
  { rows, confidence, flags, criteria, survivors = [] }: Panel,
  notes: string[] = [],
): string {
  const reasons = confidence.reasons.length > 0 ? ` (${confidence.reasons.join(", ")})` : "";
  const facts = [
    ...rows.filter(({ label }) => label !== "Commit"),
    { label: "Confidence", value: confidence.level + reasons },
  ];
  const report = paragraphs(
    "## Evidence",
    facts.map(({ label, value }) => `- **${escaped(label)}:** ${escaped(value)}`).join("\n"),
    section(
      "Flags",
      flags.map(({ kind, path, line, message }) => ({
        text: `${kind}: ${path && !message.includes(path) ? `${path}${line ? `:${line}` : ""}: ` : ""}${message}`,
        is: "bad",
      })),
    ),
    section("Notes", notes.map((text) => ({ text, is: "plain" }))),
    section("Acceptance criteria", criteriaEntries(criteria)),
    section(
      "Lines that no test holds",
      survivors.map((it) => ({ text: survivorLine(it), is: "plain" })),
    ),
    ...detailsOf(run).map(({ title, entries }) => section(title, entries)),
  );
  return run.clean(report);
}

function section(title: string, entries: Detail["entries"]): string | false {
  const lines = entries.filter(({ text }) => text !== "")
    .map(({ text, is }) => is === "quote" ? `\n${fenced(text)}\n` : `- ${escaped(text)}`);
  return lines.length > 0 && `### ${escaped(title)}\n\n${lines.join("\n")}`;
}

/** What tests and agents have said stays text, and becomes no link, image or HTML. */
function escaped(text: string): string {
  return text.replace(/\s+/g, " ").replace(/[\\`*_<>[\]&~]/g, "\\$&");
}
