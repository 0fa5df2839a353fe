// Reads a plan into tasks, and ticks one of them. It touches no file: a path only gives the format and words the errors.

import { Buffer } from "node:buffer";
import { getBOMEncoding } from "@exodus/bytes/encoding-lite.js";
import { UsageError } from "../errors.ts";
import { ParseError } from "../text/data.ts";
import { decodeText, unreadable, UnreadableError } from "../text/decode.ts";
import { isJsonFile } from "../text/json.ts";
import type { Edit, PlanEntries, PlanEntry } from "./entry.ts";
import { readJsonPlan } from "./json_plan.ts";
import { readMarkdownPlan } from "./markdown_plan.ts";

/** One piece of a plan, built in a session of its own. */
export interface Task {
  /** Its place in the order to build, from 1. */
  number: number;
  /** Unique in the list. It stays the same when the task is ticked, moved or renumbered, or its details are edited. */
  key: string;
  title: string;
  text: string;
  /** Whether the plan asks for nothing more here. A section with no boxes is never done, even after `tick`. */
  done: boolean;
}

/** A plan, whatever its format. */
export interface TaskList {
  /** The plan's text outside the tasks. */
  context: string;
  /** In the order to build, done ones included. */
  tasks: Task[];
}

/** The file and the Taskmaster tag in `tasks.json#TAG`. In any other name, a `#` is part of the name. */
export function splitTag(name: string): { path: string; tag?: string } {
  const [, path, tag] = /^(.*\.json)#(.*)$/is.exec(name) ?? [];
  return path === undefined || isJsonFile(name) ? { path: name } : { path, tag: tag || undefined };
}

/** The tasks in a plan. Throws `UsageError`, with the file and the cause, if it has none or cannot be followed. */
export function readTaskList(path: string, bytes: Uint8Array, tag?: string): TaskList {
  const { text, context, entries } = read(path, bytes, tag);
  if (entries.length === 0) throw new UsageError(`${path} has no tasks: ${whatIsMissing(path, text)}`);
  const keys = keysOf(entries);
  return {
    context,
    tasks: entries.map(({ title, text, done }, index) => ({ number: index + 1, key: keys[index], title, text, done })),
  };
}

/**
 * Whether a document that need not be a plan, such as a design, has tasks. If it has several `#` sections, only those
 * under a heading "Tasks" or "Task N" count. Throws as `readTaskList` does for any other fault.
 */
export function hasTasks(path: string, bytes: Uint8Array, tag?: string): boolean {
  const { entries, incidental } = read(path, bytes, tag);
  return entries.length > 0 && !incidental;
}

/** The plan with one task marked done, and no other byte changed. It is unchanged if no open task has that key. */
export function tick(path: string, bytes: Uint8Array, key: string, tag?: string): Uint8Array {
  const { text, entries } = read(path, bytes, tag);
  const entry = entries[keysOf(entries).indexOf(key)];
  return entry && !entry.done ? applyEdits(bytes, text, entry.ticks()) : bytes;
}

function read(path: string, bytes: Uint8Array, tag?: string): PlanEntries & { text: string } {
  try {
    const text = decodeText(bytes);
    return { text, ...(isJson(path, text) ? readJsonPlan(path, text, tag) : readMarkdownPlan(path, text)) };
  } catch (error) {
    if (error instanceof ParseError) throw new UsageError(`${path}:${error.line}:${error.column}: ${error.message}`);
    throw error instanceof UnreadableError ? new UsageError(unreadable(error, path).message) : error;
  }
}

function isJson(path: string, text: string): boolean {
  return isJsonFile(path) || /^\s*\{\s*"/.test(text);
}

function whatIsMissing(path: string, text: string): string {
  if (text.trim() === "") return "the file is empty";
  if (isJson(path, text)) return 'it needs a list of "userStories" (ralph) or of "tasks" (Taskmaster)';
  return 'write each as "- [ ] title" or "### Task 1: title", outside code blocks, quotes and comments';
}

/** The entries' names, with a count after each one that came before. */
function keysOf(entries: PlanEntry[]): string[] {
  const keys = new Set<string>();
  for (const { name } of entries) {
    let key = name;
    for (let count = 2; keys.has(key); count++) key = `${name} #${count}`;
    keys.add(key);
  }
  return [...keys];
}

function isPrintableAscii(code: number): boolean {
  return code > 0x20 && code < 0x7f;
}

/**
 * Makes edits of `text` in the `bytes` that it was decoded from. Decoding changes line ends and invalid bytes, but keeps
 * every printable ASCII character, so the nth of those in the text is the nth in the bytes.
 */
function applyEdits(bytes: Uint8Array, text: string, edits: Edit[]): Uint8Array {
  const encoding = getBOMEncoding(bytes);
  const width = encoding?.startsWith("utf-16") ? 2 : 1;
  const view = new DataView(bytes.buffer, bytes.byteOffset, bytes.length);
  const unitAt = (at: number): number => width === 1 ? bytes[at] : view.getUint16(at, encoding === "utf-16le");
  const encode = (ascii: string): Uint8Array => {
    const encoded = Buffer.from(ascii, width === 1 ? "utf8" : "utf16le");
    return encoding === "utf-16be" ? encoded.swap16() : encoded;
  };
  let [inText, inBytes] = [0, -width];
  const byteOf = (offset: number): number => {
    for (; inText <= offset; inText++) {
      if (!isPrintableAscii(text.charCodeAt(inText))) continue;
      do inBytes += width; while (!isPrintableAscii(unitAt(inBytes)));
    }
    return inBytes;
  };
  const parts: Uint8Array[] = [];
  let kept = 0;
  for (const edit of edits) {
    parts.push(bytes.subarray(kept, byteOf(edit.first)), encode(edit.text));
    kept = byteOf(edit.last) + width;
  }
  return Buffer.concat([...parts, bytes.subarray(kept)]);
}
