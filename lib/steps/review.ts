import * as z from "zod/mini";
import type { Artifact } from "../contracts/contract.ts";
import { readWorkspaceText } from "../contracts/workspace_file.ts";
import { applying, type Evidence, type Remark, remarkSchema, type Topics } from "../evidence/evidence.ts";
import { RUN_FOLDER } from "../git/changes.ts";
import { count, fenced, paragraphs } from "../text/format.ts";
import { parseDataFile } from "../text/json.ts";
import { oneLine } from "../text/sanitize.ts";
import { ContractValidator } from "./contract.ts";
import { NO_OPTIONS, type Result, type StepContext, type StepKind } from "./kind.ts";
import { changeSection, promptAndInputs } from "./prompts.ts";
import prompt from "./review.md" with { type: "text" };

const REPORT = `${RUN_FOLDER}/REVIEW.json`;
const MOST_FINDINGS = 100;
const SEVERITIES = ["high", "medium", "low"];

const REPORT_CONTRACT: Artifact = {
  path: REPORT,
  min_count: 1,
  fresh: true,
  headings: [],
  forbid: [],
  schema: {
    required: ["findings"],
    properties: {
      missing: { type: "array", items: { type: "string", pattern: "\\S" } },
      findings: {
        type: "array",
        items: {
          type: "object",
          required: ["path", "severity", "message"],
          properties: {
            path: { type: "string" },
            line: { type: ["integer", "null"] },
            severity: { enum: SEVERITIES },
            message: { type: "string", pattern: "\\S" },
          },
        },
      },
    },
  },
};

const FORMAT = `Write your findings to \`${REPORT}\`. A program reads that file, and checks only its form:

${
  fenced(
    '{"findings": [{"path": "src/cart.py", "line": 42, "severity": "high", "message": "An empty cart divides by zero."}]}',
  )
}

\`line\` is a line of the file as it is now, or null. \`severity\` is \`high\` for a defect that must be fixed before
the work goes on, such as a wrong result in ordinary use, lost data or a security hole; \`medium\` for one that needs an
unusual case; and \`low\` for a small one. With nothing to report, leave the list empty. Nobody can answer you during
your turn, and all that you have to say belongs in this file.`;

const output = z.object({
  remarks: z.array(remarkSchema),
  /** What a plan asks for and the work lacks, if the reviewer has said. */
  missing: z.optional(z.array(z.string())),
});

type Review = z.infer<typeof output>;

/** A step in which a second agent reviews the work so far. It is repaired for its form, and never for its verdict. */
export const review: StepKind<Review> = {
  name: "review",
  output,
  options: NO_OPTIONS,
  traits: { role: "judge", ownCheckout: "head" },
  keys: ["uses", "agent", "agents", "prompt", "prompt_file", "inputs", "on_fail"],
  prompt,
  artifacts: () => [REPORT_CONTRACT],
  brief: (briefing) => paragraphs(promptAndInputs(briefing), FORMAT),
  async run(context, checkout): Promise<Result<Review>> {
    const validator = new ContractValidator(context, checkout);
    const change = await subjectOf(context);
    validator.brief = () => paragraphs(context.brief(), change);
    await context.converse(validator);
    const text = String(readWorkspaceText(checkout.dir, REPORT));
    const [remarks, missing] = [readRemarks(context, text), readMissing(context, text)];
    const blocking = remarks.filter(isBlocking).length + (missing?.length ?? 0);
    const said = `Step ${context.id} has reviewed the work: ${summary(remarks)}.`;
    context.workspace.log(blocking > 0 ? "warning" : "info", said);
    if (blocking === 0 || !context.mayRework()) return { output: { remarks, missing } };
    const request = `A reviewer found these. Fix those of high severity, and the others where you agree:\n\n` +
      listAll({ remarks, missing });
    return { output: { remarks, missing }, change_request: { reason: "rework", text: request } };
  },
  checks: () => [],
  evidence: ({ id, isOutdated }, { remarks, missing }): Topics => ({
    ...missing && { [`missing ${id}`]: missingEvidence(id, missing) },
    [`review ${id}`]: {
      figures: [`${id}: ${summary(remarks)}${isOutdated ? " (out of date)" : ""}`],
      medium: applying([isOutdated && "the work has changed since its review"]),
      flags: remarks.filter(isBlocking).map(({ path, line, message }) => (
        { kind: "unresolved", path, line: line ?? undefined, message: `${id}: ${oneLine(message, 400)}` }
      )),
      remarks,
      details: [{
        title: `Review (${id})`,
        entries: remarks.map((remark) => ({ text: describe(remark), is: isBlocking(remark) ? "bad" : "plain" })),
      }],
    },
  }),
};

/** What is to be reviewed: the whole change, or after rework only the earlier findings and what was done about them. */
async function subjectOf(context: StepContext): Promise<string> {
  const { sent_back } = context.state();
  // A step with inputs names the documents that it needs.
  if (!sent_back) return await changeSection(context, context.step.inputs.length > 0);
  return paragraphs(
    "## Your earlier findings",
    listAll(output.parse(sent_back.output)) || "You had none. Another reviewer sent the work back.",
    "The work has been reviewed in full, sent back and revised. Do not review it all again. Report each earlier finding " +
      "that still holds, and any defect that the change below brings in. Report nothing else.",
    await changeSection(context, false, sent_back.commit),
  );
}

function readRemarks({ id, workspace: { clean } }: StepContext, text: string): Remark[] {
  const { findings } = parseDataFile(REPORT, text).value as { findings: Omit<Remark, "step">[] };
  return findings.toSorted((a, b) => SEVERITIES.indexOf(a.severity) - SEVERITIES.indexOf(b.severity))
    .slice(0, MOST_FINDINGS).map(({ path, line, severity, message }) => ({
      step: id,
      path: oneLine(clean(path), 1000).replace(/^\.\//, ""),
      line: line && line > 0 ? line : null,
      severity,
      message: clean(message).trim().slice(0, 2000),
    }));
}

function readMissing({ workspace: { clean } }: StepContext, text: string): Review["missing"] {
  const { missing } = parseDataFile(REPORT, text).value as Pick<Review, "missing">;
  return missing?.slice(0, MOST_FINDINGS).map((it) => oneLine(clean(it), 400));
}

function missingEvidence(id: string, missing: string[]): Evidence {
  return {
    figures: [missing.length === 0 ? "nothing found missing" : `${missing.length} found missing`],
    flags: missing.map((it) => ({ kind: "unfinished", path: "", message: `${id} found missing: ${it}` })),
  };
}

function listAll({ remarks, missing = [] }: Review): string {
  return [...missing.map((it) => `Missing (high): ${it}`), ...remarks.map(describe)].map((it) => `- ${it}`).join("\n");
}

function isBlocking({ severity }: Remark): boolean {
  return severity === "high";
}

function summary(remarks: Remark[]): string {
  const blocking = remarks.filter(isBlocking).length;
  return remarks.length === 0
    ? "no findings"
    : count(remarks.length, "finding") + (blocking ? ` (${blocking} high)` : "");
}

function describe({ path, line, severity, message }: Remark): string {
  return `${path}${line === null ? "" : `:${line}`} (${severity}): ${message}`.trimStart();
}
