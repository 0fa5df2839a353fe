import { join } from "node:path";
import type { Detail } from "../../evidence/evidence.ts";
import type { Panel } from "../../run/panel.ts";
import { claimsIn } from "../../steps/claims.ts";
import { fenced, paragraphs } from "../../steps/shared/prompts.ts";
import { writeDurably } from "../../system/files.ts";
import type { Run } from "../run.ts";
import { subjectOf, trailerOf } from "./message.ts";

/** The file that `delivery.then` is given, and that stays in the run's folder. */
export function reportPath(runDir: string): string {
  return join(runDir, "evidence.md");
}

/** Stores the message's body and the evidence that was approved as Markdown, fit to describe a pull request. */
export function writeReport(run: Run, { rows, confidence, flags }: Panel, message: string): void {
  const { pipeline, plan, state } = run;
  const reasons = confidence.reasons.length > 0 ? ` (${confidence.reasons.join(", ")})` : "";
  const facts = [
    ...rows.filter(({ label }) => label !== "Commit"),
    { label: "Confidence", value: confidence.level + reasons },
  ];
  const details = claimsIn(pipeline, state, plan.phases).flatMap(({ claim }) => claim.details ?? []);
  const report = paragraphs(
    message.slice(subjectOf(message).length),
    "## Evidence",
    facts.map(({ label, value }) => `- **${escaped(label)}:** ${escaped(value)}`).join("\n"),
    section("Flags", flags.map(({ kind, message }) => ({ text: `${kind}: ${message}`, is: "bad" }))),
    ...[...Map.groupBy(details, ({ title }) => title)]
      .map(([title, same]) => section(title, same.flatMap(({ entries }) => entries))),
    trailerOf(state.run_id),
  );
  writeDurably(reportPath(run.dir), run.clean(report));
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
