// Reads the plans that are Markdown. Nothing in a file names its format, so the numbers on its headings and boxes decide
// whether a task is a "Task N" section, a section of boxes, or a box.

import { type Box, parseChecklist, type Section } from "./checklist.ts";
import { checkCount, type PlanEntries, type PlanEntry } from "./entry.ts";

/** A task's lines, from `start` up to `end`, and its outermost boxes. */
type Part = Pick<Section, "title" | "start" | "end" | "boxes">;

/** "Task 3: title". */
const TASK_HEADING = /^[^\p{L}\p{N}]*task[ -]?#?[a-z]{0,2}-?\d+[a-z]?(?:[.-]\d+[a-z]?)*(?![\p{L}\p{N}])/iu;
/** "Phase 2: title" or "2. title". */
const NUMBERED_HEADING =
  /^[^\p{L}\p{N}]*(?:(?:phase|step|stage|milestone|part|sprint|wave|fase|阶段|フェーズ) ?(?:\d+[a-z]?|[a-z]|[ivx]+)|\d{1,3})(?:\.\d+)*(?![\p{L}\p{N}])/iu;
/** How spec-kit and OpenSpec number a box: "T012", "1.1". */
const STEP_ID = /^\[?(?:T-?\d+|\d+[a-z]?\.\d+)/;
/** How Kiro numbers a task, "2.", and its parts, "2.1". */
const KIRO_TASK = /^(\d+)[.)](?!\d)/;
const KIRO_PART = /^(\d+)\.\d/;
/** Headings whose boxes say how to judge the work, or what is not part of it. */
const ASIDE =
  /\b(?:(?:acceptance|success|exit) criteria|definition of done|out of scope|non-goals|open questions|future work|(?:validation|verification|review) checklist)\b|^\P{L}*(?:notes|legend)\P{L}*$/iu;
/** These headings could name work, so they are asides only in a plan that numbers its work. */
const LIKELY_ASIDE =
  /\b(?:checklist|criteria|notes|status|progress|summary|metrics|prerequisites|quality gates|hand-?off|rollout)\b/i;
/** Headings that sort separate tasks, as in a to-do list. */
const BUCKET =
  /\bpriority\b|^\P{L}*(?:to[ -]?do|doing|in progress|done|completed|backlog|bugs|ideas|now|next|later|high|medium|low)\P{L}*$/iu;

/** The entries of a Markdown plan. */
export function readMarkdownPlan(path: string, text: string): PlanEntries {
  const { lines, root } = parseChecklist(path, text);
  const chapters = root.sections.filter(({ level }) => level === 1);
  // A design has a section for its tasks, beside others.
  const scope = chapters.some(isTask) ? root : chapters.slice(1).find(isCalledTasks) ?? root;
  const parts = partsOf(scope);
  checkCount(path, parts.length);
  const slice = (start: number, end?: number): string => lines.slice(start, end).join("\n").trimEnd();
  const between = [...parts, undefined].map((part, index) => slice(parts[index - 1]?.end ?? 0, part?.start));
  return {
    context: between.map((piece) => piece.replace(/^\n+/, "")).filter(Boolean).join("\n\n"),
    entries: parts.map((part) => entryOf(part, slice(part.start, part.end))),
    incidental: chapters.length > 1 &&
      outermost(root, (section) => isTask(section) || (isCalledTasks(section) && hasBoxes(section))).length === 0,
  };
}

function isCalledTasks({ title }: Section): boolean {
  return /^\P{L}*tasks\P{L}*$/iu.test(title);
}

function isTask({ title }: Section): boolean {
  return TASK_HEADING.test(title);
}

function isNumbered({ title }: Section): boolean {
  return NUMBERED_HEADING.test(title);
}

function hasId({ title }: Box): boolean {
  return STEP_ID.test(title) || KIRO_TASK.test(title);
}

function hasBoxes(section: Section): boolean {
  return section.boxes.length > 0 || section.sections.some(hasBoxes);
}

/** The sections in `section` that pass the test, without those inside them. */
function outermost(section: Section, test: (section: Section) => boolean): Section[] {
  return section.sections.flatMap((inner) => test(inner) ? [inner] : outermost(inner, test));
}

/** The outermost boxes of a section and its subsections. */
function boxesIn(section: Section): Box[] {
  return section.boxes.concat(section.sections.flatMap(boxesIn));
}

function whole(section: Section): Part {
  return { ...section, boxes: boxesIn(section) };
}

/** Whether a section, or one inside it, is numbered and holds boxes. */
function hasPhases(section: Section): boolean {
  return (isNumbered(section) && hasBoxes(section)) || section.sections.some(hasPhases);
}

function partsOf(scope: Section): Part[] {
  // A lone first heading is the plan's title, whatever it says.
  const [first, ...others] = scope.sections;
  if (first?.level === 1 && others.length === 0 && scope.boxes.length === 0) {
    const parts = partsOf(first);
    return parts.length === 0 && isTask(first) ? [whole(first)] : parts;
  }
  const ids = boxesIn(scope).filter(hasId).length;
  const headed = outermost(scope, isTask).map(whole);
  // A plan of numbered boxes may have a heading such as "Task 3 in detail" among its notes.
  const idsOutside = ids - headed.flatMap(({ boxes }) => boxes).filter(hasId).length;
  if (headed.length > idsOutside) return headed;

  const phased = scope.sections.some(hasPhases);
  const pruned = withoutAsides(scope, ids > 0 || phased ? [ASIDE, LIKELY_ASIDE] : [ASIDE]);
  const work = hasBoxes(pruned) ? pruned : scope;
  const kiro = kiroTasks(work);
  const numbered = share(kiro.flatMap(({ boxes }) => boxes.slice(0, 1)), KIRO_TASK);
  if (numbered > 0 && numbered + share(kiro, KIRO_PART) > 0.5) return kiro;
  if (phased || share(boxesIn(work), STEP_ID) > 0.5) {
    // Boxes with no number above the first group are about the plan, such as "All tasks have ids".
    const isPreamble = work.sections.some(hasBoxes) && ids > 0 && !work.boxes.some(hasId);
    return groupsIn(isPreamble ? { ...work, boxes: [] } : work);
  }
  const holding = outermost(work, (section) => section.boxes.length > 0);
  const sorted = outermost(work, ({ title }) => BUCKET.test(title)).length > 0;
  return holding.length > 1 && !sorted ? groupsIn(work) : boxTasks(work);
}

/** The fraction of the titles that start with an `id`. */
function share(items: { title: string }[], id: RegExp): number {
  return items.filter(({ title }) => id.test(title)).length / items.length;
}

/** A task for each numbered box. A section with none, such as a closing list of checks, is one task. */
function kiroTasks(section: Section): Part[] {
  const inside = section.sections.filter(hasBoxes)
    .flatMap((inner) => boxesIn(inner).some(hasId) ? kiroTasks(inner) : [whole(inner)]);
  return [...boxTasks({ ...section, sections: [] }), ...inside];
}

/** A section without the subsections that have one of the `titles` and no numbered work. */
function withoutAsides(section: Section, titles: RegExp[]): Section {
  const isAside = (inner: Section): boolean =>
    titles.some((title) => title.test(inner.title)) && !hasPhases(inner) && !boxesIn(inner).some(hasId);
  const sections = section.sections.filter((inner) => !isAside(inner))
    .map((inner) => isNumbered(inner) ? inner : withoutAsides(inner, titles));
  return { ...section, sections };
}

/** A task for each section that holds boxes. A section that only gathers others, such as "Tasks", is looked into. */
function groupsIn(section: Section): Part[] {
  const holding = section.sections.filter(hasBoxes);
  const groups = holding.flatMap((inner) => {
    const gathers = !isNumbered(inner) && inner.boxes.length === 0 &&
      (holding.length === 1 || inner.level === 1 || isCalledTasks(inner) || hasPhases(inner));
    return gathers ? groupsIn(inner) : [whole(inner)];
  });
  return [...boxTasks({ ...section, sections: [] }), ...groups];
}

/** A task for each outermost box. Kiro often writes "2.1" beside "2." rather than under it. */
function boxTasks(section: Section): Part[] {
  const parts: Part[] = [];
  for (const box of section.boxes) {
    const last = parts.at(-1);
    const number = KIRO_PART.exec(box.title)?.[1];
    if (last && number !== undefined && number === KIRO_TASK.exec(last.title)?.[1]) {
      last.end = box.end;
      last.boxes.push(box);
    } else parts.push({ title: box.title, start: box.start, end: box.end, boxes: [box] });
  }
  return parts.concat(section.sections.flatMap(boxTasks));
}

function entryOf({ title, boxes }: Part, text: string): PlanEntry {
  const all = boxes.flatMap((box) => [box, ...box.nested]);
  const open = all.filter(({ ticked, optional }) => !ticked && !optional);
  const words = title.replace(TASK_HEADING, "").replace(NUMBERED_HEADING, "").replace(STEP_ID, "");
  return {
    name: (words.match(/[\p{L}\p{M}\p{N}]+/gu)?.join(" ") ?? title).normalize().toLowerCase(),
    title: all.length > 0 && all.every(({ optional }) => optional) ? `${title} (optional)` : title,
    text: all.some(({ optional }) => optional) ? `${text}\n\nA box with * after it is optional.` : text,
    done: all.length > 0 && open.length === 0,
    ticks: () => open.map(({ first, last }) => ({ first, last, text: "[x]" })),
  };
}
