import { Buffer } from "node:buffer";
import type { Finding } from "../contracts/contract.ts";
import { describeContract, describeFindings } from "../contracts/describe.ts";
import { CONCERNS_FILE } from "../evidence/flags/concerns.ts";
import { startOfDiff, streamDiff } from "../git/changes.ts";
import { targetBase, workBase } from "../git/repository.ts";
import type { Brief } from "../run/brief.ts";
import { fill, shellTemplate } from "../run/pipeline.ts";
import type { Reason, Request, Round } from "../run/progress.ts";
import { fenced, paragraphs } from "../text/format.ts";
import type { Briefing, Input, StepContext, Validator } from "./kind.ts";
import { briefSection, HOW_TO_ASK } from "./questions.ts";

/** What a turn's prompt depends on. */
interface PromptFacts {
  reason: Reason;
  round: Round;
  request: Request | null;
  /** The agent continues a session that has heard the task. */
  inSession: boolean;
  /** The turn repeats one that never had its chance. */
  repeated: boolean;
  findings: Finding[];
  brief: Brief;
}

const UNATTENDED = "You cannot wait for an answer during your turn, so make the best decision you can and do the work.";
const CONCERNS =
  "If the person would be surprised by something that needs no answer, such as a behaviour that you had to break or a " +
  `test that you had to change, list it in \`${CONCERNS_FILE}\`: one bullet each, of a sentence or two, starting with ` +
  "`path:line` if it has a place. Only the person reads it; other steps' concerns are kept elsewhere. You may always " +
  "write these two files. Most work needs neither: leave out what is routine, and do not repeat an item in both.";
const SETTLED = `If \`${CONCERNS_FILE}\` lists concerns of yours, remove those that this settles.`;
const LISTED_FILES = 50;

/** A step's prompt and its inputs. */
export function promptAndInputs({ step, values, inputs }: Briefing): string {
  return paragraphs(
    fill(step.prompt, values),
    ...inputs.map(({ path, text }) => text !== null && `## Input: ${path}\n\n${fenced(text)}`),
    namedInputs(inputs.filter(({ text }) => text === null).map(({ path }) => path)),
  );
}

/** A step's whole task: its prompt, its inputs, these sections, and how to raise questions and concerns. */
export function briefWith(briefing: Briefing, ...sections: (string | false | undefined)[]): string {
  return paragraphs(
    promptAndInputs(briefing),
    ...sections,
    `## Questions and concerns\n\n${UNATTENDED} A person reviews it.`,
    HOW_TO_ASK,
    CONCERNS,
  );
}

function namedInputs(paths: string[]): string | false {
  const how = "These are too long to be shown here. Search them, or read them a part at a time, before you start:";
  return paths.length > 0 && `## Inputs to read\n\n${how}\n\n${listFiles(paths)}`;
}

/** The section that states the step's contract. An agent has the same variables as the checks, so it can run them. */
export function contractSection({ step: { contract }, params }: Briefing): string {
  return describeContract({ ...contract, checks: contract.checks.map((check) => shellTemplate(check, params)) });
}

/** The prompt of one turn. A session that has heard the task is told only what is new. */
export async function turnPrompt(validator: Validator, turn: PromptFacts): Promise<string> {
  const { reason, round, request, inSession, repeated, findings } = turn;
  const fix = findings.length > 0 &&
    "## Findings\n\nA program checked your files. Fix exactly these, and keep the rest as it is:\n\n" +
      describeFindings(findings);
  const asked = request !== null && requestSection(request);
  const told = (texts: string[]): string | false =>
    texts.length > 0 &&
    `## From the person who is watching\n\n${texts.join("\n\n")}\n\nAct on that, and go on with the task.`;
  // What the turn is about comes last in the prompt, and is not said in the brief too.
  const news = paragraphs(request?.text, ...round.steering);
  const directions = turn.brief.directions.filter(({ text }) => !`\n\n${news}\n`.includes(`\n\n${text.trim()}\n\n`));
  const brief = briefSection({ ...turn.brief, directions }, validator.speaker.step.id);
  // If no turn of the round has begun, the session has not yet heard its request.
  const isUnderWay = round.open !== null || round.answered;
  if (inSession && reason === "steer") {
    return paragraphs(
      !isUnderWay && brief,
      !isUnderWay && asked,
      told(round.steering.slice(round.steering_heard)),
      fix,
    );
  }
  if (inSession && reason === "repair") return paragraphs(fix, !await validator.produced(round) && UNATTENDED);
  if (inSession && reason !== "retry" && round.reason !== "start") {
    return paragraphs(
      brief,
      asked,
      validator.restatesTask && `## Your task, with its inputs as they are now\n\n${validator.brief()}`,
      fix,
    );
  }
  const files = reason === "start" && !repeated ? [] : await validator.onDisk();
  return paragraphs(
    reason === "retry" &&
      (repeated
        ? "Your last turn was interrupted, through no fault of yours. Go on from where it stopped. The task again:"
        : "Your last turn was cut off before its work reached the disk. Write the files now, in small pieces. The task again:"),
    validator.brief(),
    await reviewedSection(validator.speaker),
    brief,
    files.length > 0 && `## Already on disk\n\nRead these first, and go on from them:\n\n${listFiles(files)}`,
    asked,
    told(round.steering),
    fix,
  );
}

/** The prompt that puts a person's question. `brief` is the task, for a session that has not heard it. */
export function questionPrompt(question: string, brief: string | null): string {
  return paragraphs(
    brief !== null && `You were given this task, and have finished it. Your work is on disk.\n\n${fenced(brief)}`,
    "## Question\n\nThe person who is reviewing your work asks this. Answer in your reply, briefly. Read what you need " +
      "to, and change no file.",
    question,
  );
}

function requestSection({ reason, text, follows }: Request): string {
  const said = follows === null
    ? text
    : `The earlier step "${follows}" has been revised after this feedback. Read its files again, and bring your work ` +
      `in line:\n\n${text}`;
  const change = "Change your files on disk as far as this concerns them, and keep to the same contract:";
  if (reason === "modify") return `## Feedback\n\nA person reviewed the work. ${SETTLED} ${change}\n\n${said}`;
  if (reason === "rework") return `## Sent back\n\nA later step found problems in the work. ${change}\n\n${said}`;
  return said;
}

function listFiles(files: string[]): string {
  const more = files.length > LISTED_FILES ? [`and ${files.length - LISTED_FILES} more`] : [];
  return [...files.slice(0, LISTED_FILES), ...more].map((path) => `- ${path}`).join("\n");
}

/** The files with their texts, in order, as long as those fit in `limit` bytes. One that does not fit takes no room. */
export function fitInputs(files: { path: string; text: string }[], limit: number): Input[] {
  let room = limit;
  return files.map(({ path, text }) => {
    const size = Buffer.byteLength(text);
    if (size > room) return { path, text: null };
    room -= size;
    return { path, text };
  });
}

const LONGEST_DIFF = 60_000;

/** The section of a prompt that shows the run's diff so far, or `since` a commit. `sourceOnly` leaves out its documents. */
export async function changeSection(
  { repository, head }: StepContext,
  sourceOnly: boolean,
  since?: string,
): Promise<string> {
  const base = since ?? await workBase(repository, head());
  const { text, cut } = await startOfDiff(streamDiff(repository, base, head(), { sourceOnly }), LONGEST_DIFF);
  if (text === "" && !cut) return sourceOnly ? "" : "Nothing has changed yet.";
  return paragraphs(
    since ? "## The change since your review" : "## The change",
    fenced(text),
    cut && `That is only its start. Read the rest with \`git diff ${base} HEAD\`.`,
  );
}

/** For a review's builder, the change that it did not write. False for any other step. */
export async function reviewedSection(context: StepContext): Promise<string | false> {
  const { repository, step, head } = context;
  if (!repository.review || step.kind !== "build") return false;
  const committed = await targetBase(repository, head());
  return paragraphs(
    await changeSection(context, true),
    `A commit message is about all that \`git diff ${committed}\` shows when you end.`,
  );
}

/** A merge of the commits of `branch` from `base` to `theirs`, with git's own lines about its conflicts. */
interface Conflicted {
  branch: string;
  base: string;
  theirs: string;
  conflicts: string[];
  report: string[];
}

const LISTED_CONFLICTS = 100;

/** The request to resolve the conflicts of an update. */
export function resolvePrompt({ branch, base, theirs, conflicts, report }: Conflicted): string {
  const range = `${base.slice(0, 12)}..${theirs.slice(0, 12)}`;
  return paragraphs(
    "## Conflicts",
    `While you worked, others changed the branch "${branch}". Their changes have now been merged into your files, and ` +
      "they conflict with yours in:",
    conflicts.slice(0, LISTED_CONFLICTS).map((path) => `- ${path}`).join("\n"),
    conflicts.length > LISTED_CONFLICTS && `and ${conflicts.length - LISTED_CONFLICTS} more files.`,
    report.length > 0 && `git reports:\n\n${fenced(report.slice(0, LISTED_CONFLICTS).join("\n"))}`,
    `Edit these files so that your change and theirs both work. Your lines follow \`<<<<<<< this run\`, and theirs come ` +
      `before \`>>>>>>> ${branch}\`. Leave no marker line. A file without markers was deleted or renamed on one side, or ` +
      `is binary: keep, change or remove it as both changes need. \`git log -p ${range}\` shows what they did and why.`,
    "Undo nothing of theirs, and change other files only where the two changes would not work together otherwise. No git " +
      "merge is in progress, so do not commit. The same contract holds as before.",
  );
}
