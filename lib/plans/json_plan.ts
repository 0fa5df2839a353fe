// Reads ralph's prd.json and Taskmaster's tasks.json.

import { findNodeAtLocation, parseTree } from "jsonc-parser";
import { UsageError } from "../errors.ts";
import { describeValue, isRecord, ParseError } from "../text/data.ts";
import { didYouMean, listSome } from "../text/format.ts";
import { parseJsonDocument } from "../text/json.ts";
import { checkCount, type Edit, type PlanEntries, type PlanEntry } from "./entry.ts";

type Fields = Record<string, unknown>;

/** How a format says that a task is done, and which task goes first. */
interface Format {
  /** The key of the list of tasks. */
  list: string;
  /** The key that says whether a task is done, and the JSON that ticking writes there. */
  field: string;
  ticked: string;
  isDone(value: unknown): boolean;
  rank(task: Fields): number;
}

const PRIORITY_WORDS = ["critical", "high", "medium", "low"];

const RALPH: Format = {
  list: "userStories",
  field: "passes",
  ticked: "true",
  isDone: (passes) => passes === true || passes === "true",
  rank({ priority }): number {
    const word = PRIORITY_WORDS.indexOf(String(priority).toLowerCase());
    return word >= 0 ? word : Number(/-?\d+(?:\.\d+)?/.exec(String(priority))?.[0] ?? Number.MAX_SAFE_INTEGER);
  },
};

const TASKMASTER: Format = {
  list: "tasks",
  field: "status",
  ticked: '"done"',
  isDone: (status) => /^(?:done|completed?|cancell?ed|deferred)$/i.test(String(status)),
  rank: () => 0,
};

/** A task in the file, with its place in the list. */
interface Listed {
  id: string;
  index: number;
  fields: Fields;
}

/** The entries of a JSON plan. Throws `ParseError` where the JSON is wrong. */
export function readJsonPlan(path: string, text: string, tag?: string): PlanEntries {
  const { value, locate } = parseJsonDocument(text);
  const root = isRecord(value) ? value : {};
  const chosen = chooseTag(path, root, tag);
  const holder = chosen === undefined ? root : root[chosen] as Fields;
  const key = [RALPH, TASKMASTER].find(({ list }) => Array.isArray(holder[list]))?.list;
  if (key === undefined) return { context: "", entries: [] };
  const { [key]: list, ...rest } = holder as Record<string, unknown[]>;
  const listPath = chosen === undefined ? [key] : [chosen, key];
  checkCount(path, list.length);

  const tasks = list.map((fields, index): Listed => {
    if (isRecord(fields) && titleOf(fields)) return { id: String(fields.id ?? titleOf(fields)), index, fields };
    const found = isRecord(fields) ? "" : `, found ${describeValue(fields)}`;
    throw new ParseError(`a task must be a map with a "title"${found}`, locate([...listPath, index]));
  });
  // Some ralph plans call their stories "tasks".
  const format = key === RALPH.list || tasks.some(({ fields }) => RALPH.field in fields) ? RALPH : TASKMASTER;
  tasks.sort((a, b) => format.rank(a.fields) - format.rank(b.fields));
  const entries = afterDependencies(path, tasks).map(({ id, index, fields }): PlanEntry => {
    const { [format.field]: state, ...details } = fields;
    return {
      name: id,
      title: titleOf(fields),
      text: bullets(details),
      done: format.isDone(state),
      ticks: () => [setField(text, [...listPath, index], format)],
    };
  });
  return { context: bullets(rest), entries };
}

/** The key of the Taskmaster tag to read; undefined for a file that has no tags. */
function chooseTag(path: string, root: Fields, tag?: string): string | undefined {
  const untagged = Array.isArray(root.tasks) || Array.isArray(root.userStories);
  const sizes = new Map(
    Object.entries(untagged ? {} : root).flatMap(([name, value]) =>
      isRecord(value) && Array.isArray(value.tasks) ? [[name, value.tasks.length]] : []
    ),
  );
  const tags = [...sizes.keys()];
  if (tag === undefined) {
    const used = tags.filter((name) => sizes.get(name)! > 0);
    if (used.length <= 1) return used[0];
    throw new UsageError(`${path} has several tags (${listSome(used, 20)}); name one, as in ${path}#${used[0]}`);
  }
  if (sizes.has(tag)) return tag;
  // Taskmaster reads a file from before it had tags as the tag "master".
  if (untagged && tag === "master") return undefined;
  const known = tags.length > 0 ? `its tags are ${listSome(tags, 20)}` : "it has no tags";
  throw new UsageError(`${path} has no tag "${tag}"${didYouMean(tag, tags)}; ${known}`);
}

function titleOf(fields: Fields): string {
  const title = [fields.title, fields.name, fields.description].find((text) => typeof text === "string" && text.trim());
  return String(title ?? "").trim().split("\n")[0];
}

/** The tasks in their order, except that what a task depends on is moved before it. */
function afterDependencies(path: string, tasks: Listed[]): Listed[] {
  const byId = new Map(tasks.toReversed().map((task) => [task.id, task]));
  const ordered = new Set<Listed>();
  const waiting = new Set<Listed>();
  const place = (task: Listed): void => {
    if (ordered.has(task)) return;
    if (waiting.has(task)) {
      const cycle = [...waiting].slice([...waiting].indexOf(task)).concat(task).map(({ id }) => id);
      throw new UsageError(`${path} has a cycle of dependencies: ${cycle.join(" needs ")}; remove one of them`);
    }
    waiting.add(task);
    for (const id of [task.fields.dependencies ?? task.fields.dependsOn ?? []].flat().map(String)) {
      // "3.2" is a subtask of task 3. Real plans also name tasks that have since been removed.
      const needed = byId.get(id) ?? byId.get(id.split(".")[0]);
      if (needed && (needed !== task || byId.has(id))) place(needed);
    }
    waiting.delete(task);
    ordered.add(task);
  };
  tasks.forEach(place);
  return [...ordered];
}

/** Data as nested Markdown bullets, without what is empty. */
function bullets(data: object, indent = ""): string {
  return Object.entries(data).flatMap(([key, value]) => {
    const label = Array.isArray(data) ? "" : `${key}:`;
    const nested = typeof value === "object" && value !== null;
    const text = nested
      ? bullets(value, `${indent}  `)
      : String(value ?? "").trim().replace(/\n(?=.)/g, `\n${indent}  `);
    if (text === "") return [];
    return `${indent}- ${label && label + (nested ? "\n" : " ")}${label ? text : text.trimStart()}`;
  }).join("\n");
}

/** The edit that marks the task at `taskPath` done. A task that lacks the field gains it. */
function setField(text: string, taskPath: (string | number)[], { field, ticked }: Format): Edit {
  const task = findNodeAtLocation(parseTree(text)!, taskPath)!;
  const old = findNodeAtLocation(task, [field]);
  if (old) return { first: old.offset, last: old.offset + old.length - 1, text: ticked };
  const { offset } = task.children![0];
  return { first: offset, last: offset, text: `"${field}": ${ticked}, "` };
}
