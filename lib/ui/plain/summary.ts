import type { RunEvent } from "../../run/events.ts";
import type { Choice, Waiting } from "../../run/panel.ts";
import { hasEngine, isHalted, type PhaseStatus, type RunStatus, type StepStatus } from "../../run/status.ts";
import type { RunningCommand } from "../../store/running_commands.ts";
import { count, formatDuration } from "../../text/format.ts";
import { oneLine } from "../../text/sanitize.ts";
import type { Exhibit } from "../../verify/exhibits.ts";
import { clip, columns, gap, type Line, span, type Style } from "../lines/line.ts";
import { paint, styled, type Theme } from "../lines/paint.ts";
import { quote, wrapText } from "../lines/wrap.ts";
import { approvalWords, meetsConflict, offers } from "../status/choices.ts";
import { outcomeBody, outcomeTitle, renderCheckpoint, renderPanel } from "../status/panel.ts";
import {
  commandLines,
  describeRunConflicts,
  phaseDisplayStatus,
  queueNote,
  RUN_CONFLICT_ADVICE,
  runBadge,
  runTable,
  spending,
  spent,
  statusMark,
  stepDisplayStatus,
  stepProgress,
  taskRows,
  workedMs,
} from "../status/progress.ts";
import type { ListedRun } from "../status/run_handle.ts";
import { clockTime, formatGap, Story } from "../status/story.ts";

type Command = [words: string, meaning: string];

/** Outside boxes and tables nothing is wrapped, so that paths and commands can be copied and searched for. */
const UNWRAPPED = Infinity;
const LISTED_FINDINGS = 50;
const MIN_GOAL_COLUMNS = 30;

/** What a foreground command prints last: where the run stands, and the commands that take it further. */
export function renderOutcome(state: RunStatus, theme: Theme): string[] {
  const { status, waiting, run_id } = state;
  if (status === "waiting" && waiting) {
    const answers = offers(waiting).filter(({ enabled }) => enabled).map(({ choice }) => answer(choice, waiting));
    const update: Command[] = meetsConflict(state) ? [["update", "have the agent resolve the conflicts"]] : [];
    const how = [
      [],
      [span("Answer with one of:")],
      ...commands(state, update),
      ...commands(state, answers.map((words) => [words, ""])),
    ];
    return [...renderReview(state, waiting, theme), ...paint(how, theme)];
  }
  if (hasEngine(state)) {
    const doing = status === "queued" ? `is queued. ${queueNote(state)}` : "goes on in the background.";
    const title = [statusMark(status), span(` Run ${run_id} ${doing}`, "strong")];
    return paint(
      [title, ...commands(state, [["attach", "watch it"], ["stop", "stop it"]]), ...openQuestions(state)],
      theme,
    );
  }
  const lines = [
    [statusMark(status), span(` ${outcomeTitle(state)}.`, "strong")],
    ...outcomeBody(state, UNWRAPPED, LISTED_FINDINGS),
  ];
  if (isHalted(state) && state.delivery.branch) {
    const local = approvalWords({ commit: { branch: state.delivery.branch, remote: null } });
    lines.push([], ...commands(state, [["resume", "try again"], [local, "end here, with the local branch"]]));
  } else if (isHalted(state)) {
    lines.push(...files(state, [["resume", "go on, from the files as they are"], ["abort", "discard the run"]]));
  }
  return paint(lines, theme);
}

/** A checkpoint's panel, and how to read the work that it is about. */
export function renderReview(state: RunStatus, waiting: Waiting, theme: Theme): string[] {
  const below = [...openQuestions(state), ...files(state, [["diff", "read the changes"]])];
  return [...renderCheckpoint(waiting, theme), ...paint(below, theme)];
}

/** The questions that have no answer yet, and how to give one. */
function openQuestions(state: RunStatus): Line[] {
  const lines = state.questions.filter(({ answer }) => answer === null).flatMap(({ id, step, question, options }) => [
    [span(`Question ${id} (${step}): ${question}`, "strong")],
    ...options.map((option, index) => [span(`  ${index + 1} ${option}${index === 0 ? " (assumed)" : ""}`)]),
  ]);
  return lines.length > 0 ? [[], ...lines, ...commands(state, [["answer ID OPTION", "or answer in words"]])] : [];
}

/** The run's facts, its phases and steps, its `running` commands, the panel that delivered it, and its outcome. */
export function renderStatus(state: RunStatus, theme: Theme, running: RunningCommand[] = []): string[] {
  const now = Date.now();
  const fact = (label: string, value: string): Line[][] => value ? [[[span(label, "faint")], [span(value)]]] : [];
  const facts = columns([
    [[span("Run", "faint")], [span(state.run_id, "strong"), gap(2), runBadge(state)]],
    ...fact("Goal", oneLine(state.goal)),
    ...fact("Pipeline", state.mode + (state.skip_all ? " (skipping checkpoints until Delivery)" : "")),
    ...fact("Agent", state.agent),
    ...fact("Spent", [formatDuration(workedMs(state, state, now)), ...spending(state)].join(" · ")),
    ...fact("Gap score", state.gap_score === null ? "" : formatGap(state.gap_score)),
  ]);
  const rows = state.phases.flatMap((phase) => [
    { cells: phaseRow(state, phase, now), tasks: [] },
    ...phase.steps.map((step) => ({ cells: stepRow(state, step, now), tasks: taskRows(state, step) })),
  ]);
  const phases = columns(rows.map(({ cells }) => cells)).flatMap((line, index) => [line, ...rows[index].tasks]);
  const [number, { panel } = { panel: undefined }] = Object.entries(state.checkpoints).at(-1) ?? [];
  const approved = state.status === "delivered" && panel
    ? renderPanel({ checkpoint: Number(number), panel }, theme)
    : [];
  const commands = running.flatMap((command) => [[], ...commandLines(command, now, theme.width, Infinity)]);
  return [...paint([...facts, [], ...phases, ...commands], theme), "", ...approved, ...renderOutcome(state, theme)];
}

/** A table of runs, in the order given. On a terminal, columns give way; otherwise only goals are cut to fit. */
export function renderRuns(
  states: readonly ListedRun[],
  theme: Theme,
  withRepositories: boolean,
  onTerminal: boolean = false,
): string[] {
  if (states.length === 0) return ['No runs yet. Start one with: gatehouse run "your goal"'];
  const width = onTerminal ? theme.width : undefined;
  const rows = runTable(states, Date.now(), { withRepositories, width, wholeIds: true });
  const beforeGoal = rows[0].slice(0, -1).reduce((sum, { text }) => sum + text.length, 0);
  const most = width ?? Math.max(theme.width, beforeGoal + MIN_GOAL_COLUMNS);
  const table = rows[0].at(-1)?.text === "GOAL" ? rows.map((row) => clip(row, most)) : rows;
  const conflicts = states.flatMap((run, index) => {
    const later = run.conflicts_with?.filter((it) => states.slice(index).some(({ run_id }) => run_id === it.run_id));
    return describeRunConflicts({ ...run, conflicts_with: later }).map((text) => `Run ${run.run_id} ${text}.`);
  });
  const below = conflicts.length > 0 ? ["", ...conflicts, RUN_CONFLICT_ADVICE] : [];
  return paint([...table, ...below.map((text) => [span(text)])], theme);
}

/** What only the person may see; nothing if there are none. */
export function renderExhibits(exhibits: readonly Exhibit[], theme: Theme): string[] {
  const lines = (
    { title, text }: Exhibit,
  ): Line[] => [[], ...wrapText(title, UNWRAPPED, "strong"), ...quote(text, UNWRAPPED)];
  return paint(exhibits.flatMap(lines), theme);
}

function files(state: RunStatus, uses: Command[]): Line[] {
  return [[], [span(`The files are in ${state.worktree_path}`)], ...commands(state, uses)];
}

function commands({ run_id }: RunStatus, rows: Command[]): Line[] {
  return columns(
    rows.map(([words, meaning]) => [[span(`  gatehouse ${words} --run ${run_id}`)], [span(meaning, "faint")]]),
  );
}

function answer(choice: Choice, waiting: Waiting): string {
  if (choice === "modify") return 'modify "your feedback"';
  return choice === "approve" && waiting.delivery ? approvalWords(waiting) : choice;
}

function phaseRow(state: RunStatus, phase: PhaseStatus, now: number): Line[] {
  const status = phaseDisplayStatus(state, phase);
  const worked = workedMs(state, phase, now);
  const decided = status === "waiting" ? "waiting" : state.checkpoints[`${phase.checkpoint}`]?.status ?? "";
  const checkpoint = phase.checkpoint === null ? "" : `checkpoint ${phase.checkpoint} ${decided}`.trimEnd();
  return [
    [statusMark(status), span(` ${phase.name}`, status === "pending" ? "plain" : "strong")],
    [span(worked > 0 ? formatDuration(worked) : "")],
    [span(status === "skipped" ? status : checkpoint, "faint")],
  ];
}

function stepRow(state: RunStatus, step: StepStatus, now: number): Line[] {
  const status = stepDisplayStatus(state, step);
  const worked = workedMs(state, step, now);
  const until = status === "running" ? step.waits[0]?.until : null;
  const details = [
    status === "done" || status === "pending" ? "" : status,
    stepProgress(step),
    step.turns > 0 ? count(step.turns, "turn") : "",
    ...spent({ ...step.usage, unpriced_turns: 0 }),
    ...step.marks,
    until ? `waits for the provider until ${clockTime(until)}` : "",
  ];
  return [
    [gap(2), statusMark(status), span(` ${step.id}`)],
    [span(worked > 0 ? formatDuration(worked) : "", "faint")],
    [span(details.filter(Boolean).join(", "), "faint")],
  ];
}

/** Tells a run line by line, for plain output and `logs`. Give it every event, in order. */
export class Narrator {
  readonly #theme: Theme;
  readonly #story = new Story();

  constructor(theme: Theme) {
    this.#theme = theme;
  }

  /** The event's lines, each with its time and step, so that an agent's text cannot pass for Gatehouse's own. */
  lines(event: RunEvent): string[] {
    const lines = this.#story.tell(event).map(({ at, step, mark, text }) => [
      span(`${clockTime(at)} ${step && `[${step}] `}`, "faint"),
      mark,
      gap(1),
      ...text,
    ]);
    return paint(lines, this.#theme);
  }
}

const BY_SIGN: Record<string, Style> = { "+": "good", "-": "bad", "@": "accent" };

/** A sanitized unified diff with git's colours, and its text unchanged. */
export function colourDiff(diff: string): string {
  let inHeader = false;
  return diff.split("\n").map((line) => {
    inHeader = line.startsWith("diff --git ") || (inHeader && !line.startsWith("@@"));
    return styled(line, inHeader ? "strong" : BY_SIGN[line[0]] ?? "plain", true);
  }).join("\n");
}
