import type { Waiting } from "../../run/panel.ts";
import type { Bookmark } from "../../store/bookmarks.ts";
import { currentSection } from "../reader/reader.ts";
import type { FileView } from "../review/file_view.ts";
import { type Changes, loadArtifact, loadDiff, readAround, withViewState } from "../review/load.ts";
import { currentRow, type Diff, type ReviewModel, tabToOpen, withDraft, withPlace } from "../review/model.ts";
import { openReview, rebuild, withFiles } from "../review/navigate.ts";
import { composeArtifact, composeDiff, noteList } from "../review/view.ts";
import type { RunHandle } from "../status/run_handle.ts";
import { bodyArea } from "../widgets/page.ts";
import {
  allowedActions,
  artifactTabs,
  diffTabs,
  type PageContext,
  type Preview,
  type ReviewSubject,
  type RunModel,
  type Tab,
  withReview,
} from "./model.ts";

const PLACE_MS = 1000;

/** What a review shows, and for a diff where its files come from. */
interface Loaded {
  tab: Tab;
  subject: ReviewModel["subject"];
  changes: Changes | null;
}

/** Opens diffs and artifacts for review, reads their files as they are needed, and keeps the person's place. */
export class Browser {
  readonly #context: PageContext;
  #bookmark: Bookmark;
  #kept: { bookmark: Bookmark; at: number };
  #shown: Loaded | null = null;
  /** Counts the times that something was opened, so that a slow load does not replace a later one. */
  #loads = 0;
  #reading: Changes | null = null;
  /** The files and cursor position at which `readOn` last found nothing to read. */
  #settled: { files: Diff["files"]; focus: number } | null = null;

  constructor(context: PageContext) {
    this.#context = context;
    this.#bookmark = context.handle.bookmarks.bookmark();
    this.#kept = { bookmark: this.#bookmark, at: 0 };
  }

  /** Where the person had got to. */
  get bookmark(): Bookmark {
    return this.#bookmark;
  }

  /** Opens the tab with that index or, without one, the most useful tab, at the place where it was left. */
  async open(kind: ReviewSubject, index?: number): Promise<void> {
    const tabs = this.#tabs(kind);
    // Another builder's attempt is never what opens first: it could be taken for the work itself.
    const own = tabs.filter((tab) => "path" in tab || typeof tab.scope === "string");
    const drafted = tabs.findIndex(({ key }) => this.#bookmark.draft?.open && key === this.#bookmark.draft.tab);
    const chosen = Math.min(
      tabs.length - 1,
      index ?? (drafted >= 0 ? drafted : tabToOpen(this.#bookmark, own.map(({ key }) => key))),
    );
    const place = this.#bookmark.places.find(({ tab }) => tab === tabs[chosen].key);
    const loaded = await this.#load(tabs[chosen], place?.path);
    if (!loaded) return;
    this.#context.change((model) => {
      const { notes, size } = model;
      const { split } = this.#bookmark;
      const inputs = { subject: loaded.subject, notes, area: bodyArea(size), split, may: allowedActions(model) };
      const review = openReview(inputs, tabs.map(({ label }) => label), chosen, place);
      return { ...model, opened: null, review: withDraft(review, this.#bookmark, loaded.tab.key) };
    });
    this.#show(loaded);
  }

  /** Shows the open review's files as they are now, at the same place. */
  async refresh(): Promise<void> {
    const { review } = this.#context.model();
    if (!review || !this.#shown) return;
    const tabs = this.#tabs(review.subject.is);
    const index = Math.max(0, tabs.findIndex(({ label }) => label === this.#shown?.tab.label));
    const loaded = await this.#load(
      tabs[index],
      currentRow(review).path,
      review.subject.is === "diff" ? review.subject : undefined,
    );
    if (!loaded) return;
    this.#context.change((model) =>
      withReview(model, (old) => {
        const reader = { ...old.reader, tabs: tabs.map(({ label }) => label), tab: index };
        const { subject } = loaded;
        const current = subject.is === "diff" && old.subject.is === "diff"
          ? withViewState(subject, old.subject)
          : subject;
        return rebuild({ ...old, reader }, { subject: current });
      })
    );
    this.#show(loaded);
  }

  /** Notes the place and what is being typed. It is quick, and follows every key. */
  notePlace(): void {
    const { review, draft } = this.#context.model();
    const placed = review && this.#shown ? withPlace(this.#bookmark, this.#shown.tab.key, review) : this.#bookmark;
    this.#bookmark = { ...placed, feedback: draft.text };
  }

  /** Saves the bookmark: typed text as soon as it changes, and the cursor's position once a second or on leaving. */
  keepPlace(leaving: boolean = false): void {
    this.notePlace();
    const differs = (part: (bookmark: Bookmark) => unknown): boolean =>
      JSON.stringify(part(this.#bookmark)) !== JSON.stringify(part(this.#kept.bookmark));
    const isDue = leaving || Date.now() - this.#kept.at > PLACE_MS;
    if (!differs(isDue ? (all) => all : ({ draft, feedback }) => [draft, feedback])) return;
    this.#kept = { bookmark: this.#bookmark, at: Date.now() };
    try {
      this.#context.handle.bookmarks.keep(this.#bookmark);
    } catch {
      // A run in a folder that cannot be written can still be read. Saving a comment there says what is wrong.
    }
  }

  /** Reads the files that are near the cursor, a few at a time. */
  readOn(): void {
    const { review } = this.#context.model();
    const changes = this.#shown?.changes;
    if (review?.subject.is !== "diff" || !changes || this.#reading === changes) return;
    const [{ files }, focus] = [review.subject, Math.max(0, currentSection(review.reader))];
    if (this.#settled?.files === files && this.#settled.focus === focus) return;
    const reading = readAround(changes, files, focus);
    if (!reading) return void (this.#settled = { files, focus });
    // After a failure this stays set, so the same error is not told over and over.
    this.#reading = changes;
    this.#context.follow(reading.then((fill) => {
      if (this.#shown?.changes !== changes) return;
      this.#changeFiles(fill);
      this.#reading = null;
      this.readOn();
    }));
  }

  #changeFiles(change: (view: FileView) => FileView): void {
    this.#context.change((model) => withReview(model, (review) => withFiles(review, change)));
  }

  #tabs(kind: ReviewSubject): Tab[] {
    const { state, presented } = this.#context.model();
    return kind === "diff" ? diffTabs(state, { waiting: presented }) : artifactTabs(this.#context.handle, state);
  }

  /** Null if something else has been opened meanwhile. */
  async #load(tab: Tab, path: string | null | undefined, old?: Diff): Promise<Loaded | null> {
    const { handle } = this.#context;
    const load = ++this.#loads;
    let loaded: Loaded;
    if ("path" in tab) loaded = { tab, changes: null, subject: await loadArtifact(tab.path, (it) => handle.read(it)) };
    else {
      const changes = await handle.changes(tab.scope);
      const marks = handle.bookmarks.readMarks();
      const options = { marks, since: tab.scope === "since", foreign: typeof tab.scope !== "string", path, old };
      loaded = { tab, changes, subject: await loadDiff(changes, options) };
    }
    return load === this.#loads ? loaded : null;
  }

  /** Counting a large diff takes long, so the counts of the files that are not read yet come afterwards. */
  #show(loaded: Loaded): void {
    this.#shown = loaded;
    const { subject, changes } = loaded;
    if (subject.is !== "diff" || !changes || subject.files.every(({ content }) => content instanceof Object)) return;
    this.#context.follow(
      changes.counts().then((counts) => {
        if (this.#shown !== loaded) return;
        this.#changeFiles((view) => view.counts ? view : { ...view, counts: counts.get(view.file.path) ?? null });
      }),
    );
  }
}

/** A checkpoint's preview: its diff if it has changed code or has no artifact, and else its first artifact. */
export async function loadPreview(
  handle: RunHandle,
  { delivery, panel: { artifacts: [name], changed = [] } }: Waiting,
): Promise<Preview> {
  if (!delivery && changed.length === 0 && name !== undefined) {
    const artifact = await loadArtifact(name, (path) => handle.read(path));
    return { name, key: "v", document: composeArtifact(artifact, []) };
  }
  const diff = await loadDiff(await handle.changes(delivery ? "run" : "phase"), { marks: new Map(), since: false });
  return { name: delivery ? "What is merged" : "Changes", key: "d", document: composeDiff(diff, [], false) };
}

/** What is shown under the panel: the person's comments if there are any to send or to check, and else the work. */
export function previewOf({ preview, notes, dialog }: RunModel): Preview | null {
  const comments = notes.filter(({ comment }) => comment !== null);
  if (!preview || comments.length === 0 || dialog?.type === "feedback") return preview;
  const unsent = comments.some(({ comment }) => comment?.sent === null);
  const document = { blocks: noteList(comments), sections: [] };
  return {
    name: unsent ? "Your comments · 2 sends them" : "Your comments, and what came of them",
    key: comments.every(({ path }) => path === preview.name) ? preview.key : "d",
    document,
  };
}
