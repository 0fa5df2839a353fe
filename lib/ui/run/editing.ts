import { byFile, type CommentDraft, commentKey, describeDrop, type Drop } from "../review/model.ts";
import { clearSelection, toKey } from "../review/navigate.ts";
import { editFile, editText, openShell } from "../terminal/editor.ts";
import { textBox } from "../widgets/text_box.ts";
import type { Browser } from "./browser.ts";
import { type PageContext, situation, withComments, withReview } from "./model.ts";

/** Something that was done, and how to take it back. */
interface UndoEntry {
  what: string;
  touchesFiles: boolean;
  undo: () => Promise<void> | void;
}

/**
 * The person's changes to the work: drops, edits and whatever they do in a shell. Each is validated and presented again.
 * The files must hold still during a validation, so a drop or an undo that is asked for meanwhile waits for its end.
 */
export class Editing {
  readonly #context: PageContext;
  readonly #browser: Browser;
  #done: UndoEntry[] = [];
  #waiting: ({ drop: Drop } | { undo: UndoEntry })[] = [];

  constructor(context: PageContext, browser: Browser) {
    this.#context = context;
    this.#browser = browser;
  }

  async drop(drop: Drop): Promise<void> {
    this.#waiting.push({ drop });
    await this.#carryOut(`Will drop ${describeDrop(drop)} when the validation ends. U cancels.`);
  }

  deleteComment(id: number): void {
    const restore = this.#context.handle.comments.delete(id);
    this.#done.push({ what: "the comment", touchesFiles: false, undo: () => showComment(this.#context, restore()) });
    reloadComments(this.#context);
    this.#tell("Deleted the comment. U brings it back.");
  }

  async undo(): Promise<void> {
    const cancelled = this.#waiting.findLastIndex((task) => "drop" in task);
    if (cancelled >= 0) {
      this.#waiting.splice(cancelled, 1);
      return this.#tell("It will not be dropped.");
    }
    const done = this.#done.pop();
    if (!done) return;
    if (done.touchesFiles) {
      this.#waiting.push({ undo: done });
      return await this.#carryOut(`Will bring back ${done.what} when the validation ends.`);
    }
    await done.undo();
    this.#tell(`Brought back ${done.what}.`);
  }

  /** Call it when the run's situation has changed. */
  async catchUp(): Promise<void> {
    const { state, validating } = this.#context.model();
    if (validating) return;
    if (state.waiting) return await this.#carryOut("");
    const lost = this.#waiting.splice(0).length > 0;
    this.#done = this.#done.filter(({ touchesFiles }) => !touchesFiles);
    this.#count();
    if (lost) this.#context.tell("The run did not come back to its checkpoint, so nothing more was dropped.");
  }

  /** Opens one of the run's files in the person's editor. */
  async edit(path: string, line: number): Promise<void> {
    const file = this.#context.handle.locate(path);
    const before = situation(this.#context.model().state);
    const changed = await this.#context.display.lend((env) => editFile(file, env, line));
    this.#context.poll();
    if (!changed) return this.#tell(`${path} was not changed.`);
    if (situation(this.#context.model().state) !== before) {
      return this.#tell(`${path} was saved, but the run had moved on meanwhile.`);
    }
    await this.#context.holdingKeys("Validating", () => this.#validate());
  }

  /** Opens a shell in the worktree. A run that has failed is not resumed by that. */
  async shell(): Promise<void> {
    await this.#context.display.lend((env) => openShell(this.#context.model().state.worktree_path, env));
    this.#context.poll();
    if (this.#context.model().state.waiting) {
      await this.#context.holdingKeys("Looking for changes", () => this.#validate());
    }
  }

  async #carryOut(ifWaiting: string): Promise<void> {
    if (this.#context.model().validating) return this.#tell(ifWaiting);
    const tasks = this.#waiting.splice(0);
    if (tasks.length === 0) return;
    await this.#context.holdingKeys("Changing the files", async () => {
      let told = "";
      try {
        for (const drop of byFile(tasks.flatMap((task) => "drop" in task ? [task.drop] : []))) {
          const what = describeDrop(drop);
          this.#done.push({
            what,
            touchesFiles: true,
            undo: await this.#context.handle.revert(drop.file, drop.changes),
          });
          told = `Dropped ${what}. U brings it back.`;
        }
        for (const { what, undo } of tasks.flatMap((task) => "undo" in task ? [task.undo] : [])) {
          await undo();
          told = `Brought back ${what}.`;
        }
      } finally {
        await this.#validate();
        this.#tell(told);
      }
    });
  }

  /** Resumes the run, which validates the files again if they have changed. */
  async #validate(): Promise<void> {
    const { handle, change, poll } = this.#context;
    const atCheckpoint = this.#context.model().state.waiting !== null;
    change((model) => atCheckpoint ? { ...model, validating: true } : { ...model, review: null });
    try {
      await handle.resume();
    } finally {
      poll();
      change((model) => ({ ...model, validating: model.validating && model.state.status === "running" }));
      reloadComments(this.#context);
      await this.#browser.refresh();
    }
  }

  #tell(text: string): void {
    this.#count();
    if (text !== "") this.#context.tell(text);
  }

  #count(): void {
    const postponed = this.#waiting.length;
    this.#context.change((model) => ({ ...model, postponed, undoable: postponed + this.#done.length > 0 }));
  }
}

/** Reads the run's comments again, and shows them at their places. */
export function reloadComments(context: PageContext): void {
  const comments = context.handle.comments.list();
  context.change((model) => withComments(model, comments));
}

/** Stores a comment, closes its box and puts the cursor on it. If it cannot be stored, the box stays. */
export function saveComment(context: PageContext, { target, box, id, seen }: CommentDraft): void {
  const { comments } = context.handle;
  if (id !== null) comments.edit(id, box.text.trim());
  const saved = id ?? comments.add(target, box.text.trim(), seen);
  context.change((model) => withReview(model, (it) => clearSelection({ ...it, writing: null })));
  showComment(context, saved);
}

/** Puts the cursor on a comment that has just been stored. */
function showComment(context: PageContext, id: number): void {
  reloadComments(context);
  context.change((model) => withReview(model, (review) => toKey(review, commentKey(id))));
}

/** Lets the person write the open comment in their editor. */
export async function editComment(context: PageContext): Promise<void> {
  const typed = context.model().review?.writing?.box.text ?? "";
  const box = textBox(await context.display.lend((env) => editText(typed, env)));
  context.change((model) => withReview(model, (it) => ({ ...it, writing: it.writing && { ...it.writing, box } })));
}
