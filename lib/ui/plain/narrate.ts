import type { RunEvent } from "../../run/events.ts";
import { gap, span } from "../lines/line.ts";
import { paint } from "../lines/paint.ts";
import type { Theme } from "../lines/theme.ts";
import { clockTime, Story } from "../status/story.ts";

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
