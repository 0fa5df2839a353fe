import type { RunEvent } from "../../run/events.ts";
import { clip, fit, gap, type Line, lineText, lineWidth, rule, span } from "../lines/line.ts";
import { wrap } from "../lines/wrap.ts";
import { shortName } from "../status/progress.ts";
import { clockTime, isRecovery, type StoryLine } from "../status/story.ts";
import {
  block,
  isAtEnd,
  lastPage,
  scrolled,
  type ScrollPosition,
  type TextBlock,
  type Viewport,
} from "../widgets/blocks.ts";

/** The recent story of a run. */
export interface ActivityLog {
  readonly blocks: readonly TextBlock[];
  /** Null while it follows the end. */
  readonly top: ScrollPosition | null;
  /** For each step in a retry or repair, the sentence that tells why. */
  readonly recoveries: ReadonlyMap<string, Line>;
  readonly validation: Extract<RunEvent, { type: "validation" }> | null;
}

/** An event, and its lines in the story. */
type NarratedEvent = readonly [event: RunEvent, entries: readonly StoryLine[]];

/** The lines of activity that are kept. `gatehouse logs` has them all. */
export const SCROLLBACK = 5000;
const LONGEST_ENTRY = 4000;
const MIN_WIDTH_WITH_TIMES = 70;

/** Before any event. */
export const NO_ACTIVITY: ActivityLog = { blocks: [], top: null, recoveries: new Map(), validation: null };

/** The activity after more events. Whoever has scrolled back stays on the same line for as long as it is kept. */
export function record(activity: ActivityLog, news: readonly NarratedEvent[]): ActivityLog {
  const recoveries = new Map(activity.recoveries);
  let { validation, top } = activity;
  for (const [event, entries] of news) {
    if (event.type === "validation") validation = event;
    if (event.type === "turn" || event.type === "step") recoveries.delete(event.step);
    if (event.type === "turn" && isRecovery(event)) recoveries.set(event.step, entries[0].text);
  }
  // A command that is still running has a pane of its own.
  const told = news.filter(([event]) => event.type !== "progress" || event.ended);
  const all = activity.blocks.concat(told.flatMap(([event, entries]) => entries.map((it) => entryBlock(event, it))));
  const dropped = Math.max(0, all.length - SCROLLBACK);
  if (top) top = top.block < dropped ? { block: 0, row: 0 } : { ...top, block: top.block - dropped };
  return { blocks: all.slice(dropped), top, recoveries, validation };
}

/** The first row in view. */
export function activityTop({ blocks, top }: ActivityLog, viewport: Viewport): ScrollPosition {
  return top && !isAtEnd(blocks, top, viewport) ? top : lastPage(blocks, viewport);
}

/** The activity scrolled by `rows`. At the end it follows again. */
export function scrollActivity(activity: ActivityLog, rows: number, viewport: Viewport): ActivityLog {
  const top = scrolled(activity.blocks, activityTop(activity, viewport), rows, viewport);
  return { ...activity, top: isAtEnd(activity.blocks, top, viewport) ? null : top };
}

function entryBlock(event: RunEvent, { at, step, mark, text }: StoryLine): TextBlock {
  return block(lineText(text), (width) => {
    const roomy = width >= MIN_WIDTH_WITH_TIMES;
    const time = roomy ? [span(`${clockTime(at)} `, "faint")] : [];
    if (event.type === "phase") {
      const title = [...time, span("━━ ", "accent"), ...text, gap(1)];
      return [clip([...title, rule("━", width - lineWidth(title), "accent")], width)];
    }
    // An item of a `for_each` step is labelled with its file's name. The line that starts its turn has the full id.
    const name = shortName(step);
    const item = event.type === "turn" && step.includes(":") ? [span(` · ${step}`, "faint")] : [];
    const margin = [...time, ...fit([span(name, "faint")], roomy ? 10 : 8), gap(1)];
    const hanging = [gap(lineWidth(margin)), event.type === "text" ? mark : gap(1), gap(1)];
    return wrap(clip([...text, ...item], LONGEST_ENTRY), width, [...margin, mark, gap(1)], hanging);
  });
}
