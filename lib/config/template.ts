import { posix } from "node:path";
import { escapeGlob } from "../contracts/glob.ts";
import { editDistance } from "../text/suggest.ts";
import type { Step } from "./pipeline.ts";
import { spliceVariables } from "./shell_text.ts";

const NAMES = ["goal", "item", "item_name", "item_stem"];
const PLACEHOLDER = /\{\{\s*(goal|item|item_name|item_stem)\s*\}\}/g;

/** `template` with its placeholders replaced, in one pass: a value is never read as a template. */
export function fill(template: string, values: Record<string, string>): string {
  return template.replace(PLACEHOLDER, (whole, name: string) => values[name] ?? whole);
}

/** The placeholders' values for one file of `for_each`: its path, its name, and its name without the extension. */
export function itemValues(item: string): Record<string, string> {
  const { base, name } = posix.parse(item);
  return { item, item_name: base, item_stem: name };
}

/** `step` with one item filled into its paths. Its prompt and commands stay templates. */
export function forItem(step: Step, item: string): Step {
  const values = Object.fromEntries(Object.entries(itemValues(item)).map(([name, text]) => [name, escapeGlob(text)]));
  const path = (template: string): string => fill(template, values);
  const { artifacts, writes, checks } = step.contract;
  return {
    ...step,
    inputs: step.inputs.map(path),
    metrics: step.metrics.map((metric) => ({ ...metric, path: path(metric.path) })),
    contract: {
      artifacts: artifacts.map((artifact) => ({ ...artifact, path: path(artifact.path) })),
      ...writes && { writes: writes.map(path) },
      checks,
    },
  };
}

/** A shell command with each placeholder turned into a quoted reference to its `GATEHOUSE_` variable. */
export function shellTemplate(command: string): string {
  return spliceVariables(command, PLACEHOLDER, (name) => `GATEHOUSE_${name.toUpperCase()}`);
}

/** The placeholders that `template` uses. */
export function placeholdersIn(template: string): string[] {
  return [...template.matchAll(PLACEHOLDER)].map(([, name]) => name);
}

/** What is wrong with the placeholders of a template, if anything. Braces that resemble none are left to be text. */
export function templateProblem(template: string, hasItem: boolean): { message: string; offset: number } | undefined {
  for (const { 0: whole, 1: word, index: offset } of template.matchAll(/\{\{\s*([A-Za-z][\w. -]{1,11}?)\s*\}\}/g)) {
    if (NAMES.includes(word)) {
      if (word !== "goal" && !hasItem) {
        return { message: `${whole} has a value only in a step with "for_each"`, offset };
      }
      continue;
    }
    const meant = NAMES.find((name) => editDistance(word.toLowerCase(), name) <= 1 && (hasItem || name === "goal"));
    if (meant) return { message: `unknown placeholder ${whole} (did you mean "{{${meant}}}"?)`, offset };
  }
  return undefined;
}
