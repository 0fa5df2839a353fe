// What builders are told of a plan, and what they report of its tasks.

import * as z from "zod/mini";
import type { Finding } from "../contracts/contract.ts";
import { frontmatterOf } from "../contracts/schema.ts";
import type { Flag } from "../evidence/report.ts";
import { messageFrom, subjectLine } from "../run/delivery.ts";
import type { ListedTask } from "../run/progress.ts";
import { fenced, paragraphs } from "../text/format.ts";
import { cutAtWord, oneLine } from "../text/sanitize.ts";
import type { PlanBriefing } from "./kind.ts";

/** What the builder of one task has reported. */
export const taskReportSchema = z.object({
  number: z.number(),
  key: z.string(),
  title: z.string(),
  summary: z.string(),
  message: z.string(),
  unfinished: z.array(z.string()),
});

export type TaskReport = z.infer<typeof taskReportSchema>;

const LONGEST_SUMMARY = 800;
const LONGEST_MESSAGE = 2000;
/** However large the window is. More would only distract from the task. */
const MOST_BYTES = 48_000;

/** What a builder's report lists as not done. */
export function unfinishedIn(report: string): string[] {
  return [frontmatterOf(report)?.unfinished || []].flat()
    .map((item) => oneLine(typeof item === "string" ? item : JSON.stringify(item), 300))
    .filter((item) => !/^(none|nothing|n\/a|no|null|-|)\.?$/i.test(item));
}

/** What later tasks, the step's report and Delivery need of a task's report. */
export function readTaskReport({ number, key, title }: ListedTask, report: string): TaskReport {
  const { commit } = frontmatterOf(report) ?? {};
  const [, summary = ""] = /^#\s+\W*summary\b.*$([^]*?)(?=^#\s|$(?![^]))/im.exec(report) ?? [];
  return {
    number,
    key,
    title,
    summary: oneLine(summary, LONGEST_SUMMARY),
    message: typeof commit === "string" && commit.trim() ? cutAtWord(commit.trim(), LONGEST_MESSAGE) : title,
    unfinished: unfinishedIn(report),
  };
}

/** The report of a step whose tasks have reported these. */
export function wholeReport(reports: TaskReport[], goal: string, test: string | undefined): string {
  const commit = paragraphs(
    subjectLine(messageFrom(goal)),
    reports.map(({ message }) => `- ${subjectLine(message)}`).join("\n"),
  );
  const unfinished = reports.flatMap(({ number, unfinished }) => unfinished.map((it) => `task ${number}: ${it}`));
  const frontmatter = Object.entries({ test, commit, unfinished: unfinished.length > 0 ? unfinished : undefined })
    .flatMap(([key, value]) => value === undefined ? [] : `${key}: ${JSON.stringify(value)}`);
  return paragraphs(
    ["---", ...frontmatter, "---"].join("\n"),
    "# Summary",
    reports.map(describeBuilt).join("\n"),
    "# Tests",
    "The tests passed after each task.",
  );
}

/** A finding for each unfinished task of which the step's `report` no longer speaks. Silence does not finish a task. */
export function forgottenTasks(reports: TaskReport[], report: string, path: string): Finding[] {
  const listed = unfinishedIn(report).map((item) => /^task (\d+)/i.exec(item)?.[1]);
  const mentioned = [...listed, frontmatterOf(report)?.finished].flat().map(Number);
  return reports.filter(({ number, unfinished }) => unfinished.length > 0 && !mentioned.includes(number))
    .map(({ number, unfinished }) => ({
      path,
      line: null,
      rule: "frontmatter",
      message: `task ${number} left this undone: ${unfinished.join("; ")}. In the frontmatter, list it under ` +
        `\`unfinished\` as "task ${number}: …", or if it is done now, add ${number} to the list \`finished\``,
    }));
}

/** The numbers of the tasks of which the step's report still lists something as not done. */
export function unfinishedTasks(flags: Flag[]): Set<number> {
  const numbers = flags.map(({ kind, message }) => kind === "unfinished" && /^not done: task (\d+)/i.exec(message));
  return new Set(numbers.flatMap((match) => match ? Number(match[1]) : []));
}

function describeBuilt({ number, title, summary, unfinished }: TaskReport): string {
  return `- Task ${number} (${title}): ${summary}${unfinished.map((it) => ` Not done: ${it}`).join("")}`;
}

/** What stands for the goal in a builder's prompt, so that the whole of it is not taken for one task's job. */
export function goalWithin({ current }: PlanBriefing, goal: string): string {
  if (!current) return `${goal}\n\nThat has been built already, one task at a time. You now look after it as a whole.`;
  return paragraphs(
    `Task ${current.number} of ${current.of} in a plan: ${current.title}`,
    'Its details are under "Your task". Other agents build the other tasks. Together they are to do this:',
    goal,
  );
}

/** The plan as a builder is told it. The task gets the room that it needs first, and the plan's file has the rest. */
export function planSections({ path, context, tasks, current, room }: PlanBriefing, built: TaskReport[]): string {
  let left = Math.min(room, MOST_BYTES);
  /** As many of the lines as fit in this share of the room that is left. */
  const fitting = (lines: string[], share: number): string[] => {
    let size = 0;
    const kept = lines.filter((line) => (size += Buffer.byteLength(line) + 1) <= left * share);
    left -= Buffer.byteLength(kept.join("\n"));
    return kept;
  };
  const quoted = (text: string, share: number): string => {
    const kept = fitting(text.split("\n"), share).join("\n");
    return paragraphs(kept !== "" && fenced(kept), kept !== text && `The rest is in \`${path}\`. Read it there.`);
  };
  const listed = (lines: string[], share: number, order = (kept: string[]) => kept): string => {
    const kept = fitting(lines, share);
    return [...order(kept), ...kept.length < lines.length ? [`- and ${lines.length - kept.length} more`] : []].join(
      "\n",
    );
  };
  const own = tasks.find(({ key }) => key === current?.key);
  const task = current && quoted(own?.text ?? current.title, 0.7);
  const over = new Set(built.map(({ key }) => key));
  const later = tasks.filter((other) => !other.done && other !== own && !over.has(other.key));
  return paragraphs(
    "## The plan",
    `It is in \`${path}\`. ` +
      (current
        ? "Leave that file as it is, whatever it says: a program ticks your task's boxes once your work passes."
        : "Tick nothing there. Keep each entry under `unfinished` in the report until you have done it, and then add its " +
          "task's number to the list `finished` there."),
    context !== "" && paragraphs("Its text outside the tasks:", quoted(context, 0.5)),
    built.length > 0 && "## What earlier tasks did",
    listed(built.map(describeBuilt).reverse(), 0.75, (kept) => kept.reverse()),
    later.length > 0 && "## Later tasks\n\nOther agents will build these. Do not start on them.",
    listed(later.map(({ title }) => `- ${title}`), 1),
    current && `## Your task: ${current.title}`,
    task,
    current &&
      [
        "- Do all of it, and no more. Later tasks are not `unfinished`.",
        "- Write a new report, about this task alone. Its Summary is all that later agents are told of your work.",
        "- If the task asks you to check something, fix what fails, and keep the check as a test where you can. If " +
        "there is nothing to change, write only the report.",
        "- If it asks for tests of code that a later task adds, write that code too, as far as the tests need it.",
      ].join("\n"),
  );
}
