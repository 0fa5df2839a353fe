import type { Metric } from "./contract.ts";
import { expand, literalPath } from "./glob.ts";
import { parseHeading } from "./headings.ts";
import { outlineOf } from "./markdown.ts";
import { bodyOf } from "./section_body.ts";
import { Title, titleTest } from "./titles.ts";
import { readWorkspaceText } from "./workspace_file.ts";

/** The items under a heading, over all matching files, or the number of files. Null if there is no such heading. */
export function measureMetric(root: string, { path: pattern, items_under }: Metric): number | null {
  const paths = expand(root, pattern);
  if (items_under === undefined) return paths.length;
  if (paths.length === 0 && literalPath(pattern) === null) return 0;
  const test = titleTest(parseHeading(items_under)?.title ?? items_under);
  const counts = paths.flatMap((path) => {
    const text = readWorkspaceText(root, path);
    const { headings } = outlineOf(typeof text === "string" ? text : "");
    const fits = headings.map((heading) => test(new Title(heading.title)));
    const best = fits.includes("fully") ? "fully" : "loosely";
    const named = headings.filter((_, index) => fits[index] === best);
    const top = named.reduce((level, heading) => Math.min(level, heading.level), Infinity);
    return named.filter((heading) => heading.level === top).map((heading) => bodyOf(headings, heading).items);
  });
  return counts.length === 0 ? null : counts.reduce((sum, items) => sum + items);
}
