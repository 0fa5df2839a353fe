import { escapeGlob } from "../contracts/glob.ts";
import { fill, placeholdersIn, shellTemplate } from "../run/template.ts";
import { didYouMean, editDistance } from "../text/suggest.ts";
import { workspacePath } from "./paths.ts";
import type { Place } from "./source.ts";

/** The placeholders that have a value in a text. */
export interface Scope {
  hasItem: boolean;
  /** A value is null where no run is being started, and the parameter has no default. */
  params: Record<string, string | null>;
}

/** What is wrong with a placeholder. One that is not `fatal` is left as text, with a warning. */
export interface Misfit {
  message: string;
  offset: number;
  fatal: boolean;
}

const NAMES = ["goal", "item", "item_name", "item_stem"];

/** The placeholders of a template that have no value. Braces may be text for another tool, so most are only warned of. */
export function misfitsIn(template: string, { hasItem, params }: Scope): Misfit[] {
  const declared = Object.keys(params);
  const names = [...hasItem ? NAMES : ["goal"], ...declared.map((name) => `params.${name}`)];
  return [...template.matchAll(/\{\{\s*([A-Za-z][\w. -]{0,80}?)\s*\}\}/g)].flatMap(
    ({ 0: whole, 1: word, index: offset }) => {
      const misfit = (message: string, fatal: boolean = true): Misfit[] => [{ message, offset, fatal }];
      if (names.includes(word)) return [];
      if (NAMES.includes(word)) return misfit(`${whole} has a value only in a step with "for_each"`);
      if (word.startsWith("params.") && declared.length > 0) {
        return misfit(`unknown parameter in ${whole}${didYouMean(word.slice(7), declared)}; declare it under "params"`);
      }
      const meant = names.find((name) => editDistance(word.toLowerCase(), name) <= 1);
      if (meant) return misfit(`unknown placeholder ${whole} (did you mean "{{${meant}}}"?)`);
      if (template[offset - 1] === "$" || word.includes(" ")) return [];
      return misfit(
        `${whole} is no placeholder here, so it stays as it is; there are ${
          names.map((name) => `{{${name}}}`).join(", ")
        }`,
        false,
      );
    },
  );
}

/** The template written at `place`, once its placeholders have been checked. */
export function readTemplate(template: string, place: Place, scope: Scope): string {
  for (const { message, fatal } of misfitsIn(template, scope)) {
    if (fatal) place.fail(message);
    place.warn(message);
  }
  return template;
}

/** The shell command written at `place`. */
export function readCommand(command: string, place: Place, scope: Scope): string {
  const stuck = placeholdersIn(shellTemplate(readTemplate(command, place, scope), scope.params))
    .find((name) => NAMES.includes(name) || Object.hasOwn(scope.params, name.slice(7)));
  if (stuck) place.fail(`the shell cannot fill in {{${stuck}}} after a backslash or in a quoted here-document`);
  return command;
}

/** The path or glob written at `place`, with the parameters filled in. One that has no value yet matches any name. */
export function readPath(path: string, place: Place, scope: Scope): string {
  if (placeholdersIn(path).includes("goal")) place.fail("{{goal}} is free text, and cannot be part of a path");
  const values = Object.entries(scope.params).map((
    [name, value],
  ) => [`params.${name}`, value === null ? "*" : escapeGlob(value)]);
  return workspacePath(fill(readTemplate(path, place, scope), Object.fromEntries(values)), place);
}
