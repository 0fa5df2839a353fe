import { readFileSync } from "node:fs";
import { join } from "node:path";
import MarkdownIt from "markdown-it";
import { ROOT } from "./scene.ts";

/** The text of a page of the manual. */
export function page(path) {
  return readFileSync(join(ROOT, path), "utf8");
}

/** What stands in a page's code fences of one language. */
export function codeBlocks(path, language) {
  const fences = new MarkdownIt().parse(page(path), {}).filter(({ info }) => info === language);
  return fences.map(({ content }) => content);
}

export const yamlBlocks = (path) => codeBlocks(path, "yaml");
