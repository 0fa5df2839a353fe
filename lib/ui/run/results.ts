import type { Finding } from "../../contracts/contract.ts";
import type { Detail } from "../../evidence/evidence.ts";
import type { RunStatus } from "../../run/status.ts";
import type { Exhibit } from "../../steps/shared/kind.ts";
import { foldLong } from "../lines/copyable.ts";
import { gap, span } from "../lines/line.ts";
import { quote } from "../lines/wrap.ts";
import { type Document, paragraph, sectioned } from "../reader/document.ts";
import { describeFlag, flagMark } from "../status/flags.ts";
import { findingLines } from "../status/panel.ts";
import { type Block, block } from "../widgets/blocks.ts";
import type { Activity } from "./activity.ts";

/** Findings, the steps' evidence in full, and what only the person may see. */
export function resultsDocument(
  state: RunStatus,
  validation: Activity["validation"],
  exhibits: readonly Exhibit[],
): Document {
  const { waiting, failure, details } = state;
  const findings = waiting?.panel.findings ?? failure?.findings ?? validation?.findings ?? [];
  return sectioned([
    ["Flags", (waiting?.panel.flags ?? []).map((flag) => paragraph([span(describeFlag(flag))], flagMark(flag)))],
    ["Findings", findings.length > 0 ? findings.map(findingBlock) : [verdict(true, "None")]],
    [
      `Last validation (${validation?.step})`,
      (validation?.checklist ?? []).map(({ label, type, ok }) => verdict(ok, type === "check" ? `$ ${label}` : label)),
    ],
    ...details.map(({ title, entries }) => [title, entries.flatMap(entryBlocks)] as const),
    ...exhibits.map(({ title, text }) => [title, quoted(text)] as const),
    ...(waiting?.panel.last_words ?? []).map(({ step, text }) => [`Last words of ${step}`, quoted(text)] as const),
    ["The agent's last words", quoted(failure?.last_words ?? "")],
  ]);
}

function entryBlocks({ text, is }: Detail["entries"][number]): Block[] {
  if (is === "quote") return quoted(text);
  return [is === "plain" ? paragraph([span(text)], [gap(2)]) : verdict(is === "good", text)];
}

function findingBlock(finding: Finding): Block {
  return block(`${finding.path} ${finding.message}`, (width) => foldLong(findingLines([finding], width), width, width));
}

function verdict(ok: boolean, text: string): Block {
  return paragraph([span(text)], [ok ? span("✓ ", "good") : span("✗ ", "bad")]);
}

function quoted(text: string): Block[] {
  if (text.trim() === "") return [];
  return text.trimEnd().split("\n").map((row) =>
    block(row, (width) => quote(row, width - 2).map((it) => [gap(2), ...it]))
  );
}
