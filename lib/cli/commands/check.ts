import { formatFinding } from "../../contracts/contract.ts";
import { EXIT } from "../../errors.ts";
import { count } from "../../text/format.ts";
import { sanitize } from "../../text/sanitize.ts";
import { warn } from "../../text/warnings.ts";
import { namedFiles } from "../check/files.ts";
import { checkHeadings } from "../check/headings.ts";
import type { CheckOptions, Report } from "../check/report.ts";

/** `gatehouse check`: applies contracts to the current folder, with no agent and no regard to freshness. */
export async function check(files: string[], options: CheckOptions): Promise<number> {
  const report = options.heading?.length
    ? checkHeadings(files, options)
    : await (await import("../check/pipeline.ts")).checkPipeline(namedFiles(files), options);
  const { findings, fixed, warnings } = report;
  warnings.forEach(warn);
  const ok = findings.length === 0;
  if (options.json) {
    process.stdout.write(JSON.stringify({ ok, findings, ...options.fix && { fixed } }) + "\n");
  } else {
    const lines = [...fixed.map((path) => `${path}: fixed heading levels`), ...findings.map(formatFinding)];
    if (lines.length > 0) process.stdout.write(sanitize(lines.join("\n")) + "\n");
    process.stderr.write(summary(report) + "\n");
  }
  return ok ? EXIT.ok : EXIT.failed;
}

function summary({ files, commands, findings }: Report): string {
  if (files + commands + findings.length === 0) return "Nothing was checked: no contract applies here.";
  const looked = count(files, "file") + (commands > 0 ? ` and ${count(commands, "command")}` : "");
  return `Checked ${looked}: ${findings.length === 0 ? "no findings" : count(findings.length, "finding")}.`;
}
