import { posix } from "node:path";
import { escapeGlob } from "../contracts/glob.ts";
import type { Step } from "./pipeline.ts";
import { spliceVariables } from "./shell_text.ts";

const PLACEHOLDER = /\{\{\s*(goal|item|item_name|item_stem|params\.[\w-]+)\s*\}\}/g;

/** The value of each placeholder, by its name: `goal`, `item`, `params.area`, and so on. */
export type Values = Record<string, string>;

/** `template` with its placeholders replaced, in one pass: a value is never read as a template. */
export function fill(template: string, values: Values): string {
  return template.replace(PLACEHOLDER, (whole, name: string) => values[name] ?? whole);
}

/** The placeholders' values for one file of `for_each`: its path, its name, and its name without the extension. */
export function itemValues(item: string): Values {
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

/** The placeholders' values for parameters. */
export function paramValues(params: Record<string, string>): Values {
  return Object.fromEntries(Object.entries(params).map(([name, value]) => [`params.${name}`, value]));
}

/** The environment variable that holds a placeholder's value: `GATEHOUSE_PARAM_AREA` for `params.area`. */
export function variableFor(name: string): string {
  return `GATEHOUSE_${name.replace(/^params\./, "param_").replaceAll("-", "_").toUpperCase()}`;
}

/** The environment variables that hold these values. */
export function variablesOf(values: Values): Record<string, string> {
  return Object.fromEntries(Object.entries(values).map(([name, value]) => [variableFor(name), value]));
}

/** A shell command with each placeholder turned into a quoted reference to its variable. Unknown parameters stay text. */
export function shellTemplate(command: string, params: Record<string, unknown> = {}): string {
  const names = ["goal", "item", "item_name", "item_stem", ...Object.keys(params).map((name) => `params\\.${name}`)];
  return spliceVariables(command, new RegExp(`\\{\\{\\s*(${names.join("|")})\\s*\\}\\}`, "g"), variableFor);
}

/** The placeholders that `template` uses. */
export function placeholdersIn(template: string): string[] {
  return [...template.matchAll(PLACEHOLDER)].map(([, name]) => name);
}
