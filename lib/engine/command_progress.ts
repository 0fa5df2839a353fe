// Lets a person tell a slow command from a hung one: its last lines for the screen, and now and then an event.

import type { EventBody } from "../run/events.ts";
import { type RunningCommand, writeRunningCommands } from "../store/running_commands.ts";

/** What is needed of a run. */
interface Audience {
  dir: string;
  clean(text: string): string;
  emit(event: EventBody): void;
}

/** A command that ends sooner than this costs no write. */
const REFRESH_MS = 250;
/** The events come at doubling intervals between these two. */
const FIRST_EVENT_MS = 10_000;
const LONGEST_INTERVAL_MS = 300_000;

const KEPT_LINES = 8;
const LINES_IN_EVENT = 3;
const LONGEST_READ = 4096;
const LONGEST_SHOWN = 240;

/** The commands of a run that have been stored as running. */
const listed = new WeakMap<Audience, Map<CommandProgress, RunningCommand>>();

/** Follows one command, from its start until `end` is called. */
export class CommandProgress {
  readonly #timer = setInterval(() => this.refresh(Date.now()), REFRESH_MS);
  readonly #lines: string[] = [];
  /** How many lines it has printed, and how many it had when it was last stored and last told. */
  #printed = 0;
  #stored = -1;
  #told = 0;
  #nextEventMs = FIRST_EVENT_MS;

  /** The output of a `hidden` command is not even kept, so that nothing can tell of it. */
  constructor(
    private run: Audience,
    private about: { step: string; command: string; hidden: boolean },
    private began: number = Date.now(),
  ) {}

  /** Takes a line of its output. */
  add(line: string): void {
    if (this.about.hidden || !/\S/.test(line)) return;
    this.#printed++;
    if (this.#lines.push(line) > KEPT_LINES) this.#lines.shift();
  }

  /** Stores what is new, and writes an event if one is due at the time `now`. */
  refresh(now: number): void {
    const { run, about: { step, command, hidden } } = this;
    if (this.#stored !== this.#printed) {
      this.#stored = this.#printed;
      const since = new Date(this.began).toISOString();
      const all = listed.get(run) ?? new Map<CommandProgress, RunningCommand>();
      listed.set(run, all.set(this, { step, command, since, lines: hidden ? null : this.#last(KEPT_LINES) }));
      writeRunningCommands(run.dir, [...all.values()]);
    }
    const elapsed_ms = now - this.began;
    if (elapsed_ms < this.#nextEventMs) return;
    this.#nextEventMs = elapsed_ms + Math.min(elapsed_ms, LONGEST_INTERVAL_MS);
    const lines = this.#last(Math.min(LINES_IN_EVENT, this.#printed - this.#told));
    this.#told = this.#printed;
    run.emit({ type: "progress", step, command, elapsed_ms, lines, ended: false });
  }

  /** Takes the command off the list. If it was slow, an event says how long it took. */
  end(now: number = Date.now()): void {
    clearInterval(this.#timer);
    const { run, about: { step, command } } = this;
    const all = listed.get(run);
    if (all?.delete(this)) writeRunningCommands(run.dir, [...all.values()]);
    const elapsed_ms = now - this.began;
    if (elapsed_ms >= FIRST_EVENT_MS) run.emit({ type: "progress", step, command, elapsed_ms, lines: [], ended: true });
  }

  #last(count: number): string[] {
    return this.#lines.slice(Math.max(0, this.#lines.length - count)).map((line) => {
      // A progress bar draws itself again after each carriage return.
      const drawn = line.trimEnd().slice(line.trimEnd().lastIndexOf("\r") + 1);
      // A key that was cut in two would not be masked, so the cut is between words, and masking comes before the next.
      const read = drawn.length > LONGEST_READ ? drawn.slice(0, drawn.lastIndexOf(" ", LONGEST_READ) + 1) + "…" : drawn;
      const clean = this.run.clean(read);
      return clean.length > LONGEST_SHOWN ? clean.slice(0, LONGEST_SHOWN).toWellFormed() + "…" : clean;
    });
  }
}
