// Acceptance criteria beside the sealed tests that show them. Which tests those are is the sealer's claim.

import * as z from "zod/mini";
import { bodyOf, eachBlock, outlineOf, plainText } from "../contracts/markdown.ts";
import type { Criterion, Evidence } from "../evidence/evidence.ts";
import { combined, nameIn, type Report, suitesIn, type TestRun } from "../evidence/report.ts";
import { oneLine } from "../text/sanitize.ts";
import type { Suite } from "../verify/suite.ts";

/** A criterion as a sealer has claimed it. `guards` are those of its tests that pass on the untouched code. */
export const claimSchema = z.object({
  id: z.nullable(z.string()),
  text: z.string(),
  tests: z.array(z.string()),
  guards: z.array(z.string()),
});

type Claim = z.infer<typeof claimSchema>;

const LONGEST = 300;

/** The criteria of a suite, with each one of the `documents` that it leaves out. Undefined if it claims nothing. */
export function claimsOf({ criteria }: Suite, documents: string[], onBase: TestRun, by?: string): Claim[] | undefined {
  if (!criteria) return undefined;
  const required = documents.map(criteriaIn).find(({ length }) => length > 0) ?? [];
  const failed = new Set(onBase.failures.map(({ name }) => name));
  const numberOf = (id?: string | null): string | undefined => id?.match(/\d+(?=\D*$)/)?.[0].replace(/^0+/, "");
  const claim = (id: string | null, text: string, own: typeof criteria): Claim => {
    const tests = [...new Set(own.flatMap(({ tests }) => tests))].map((test) => nameIn({ by }, test));
    return { id, text: oneLine(text, LONGEST), tests, guards: tests.filter((test) => !failed.has(test)) };
  };
  const numbers = new Set(required.map((_, index) => String(index + 1)));
  return [
    ...required.map((text, index) =>
      claim(`${index + 1}`, text, criteria.filter(({ id }) => numberOf(id) === `${index + 1}`))
    ),
    ...criteria.filter(({ id }) => !numbers.has(numberOf(id) ?? ""))
      .map((own) => claim(own.id ?? null, own.text ?? `criterion ${own.id}`, [own])),
  ];
}

/** The outermost list items, table rows or subsections under a document's heading "Acceptance criteria". */
export function criteriaIn(document: string): string[] {
  const { headings } = outlineOf(document);
  const heading = headings.find(({ title }) => /acceptance criteria/i.test(title));
  if (!heading) return [];
  const section = document.split("\n").slice(heading.lastLine, bodyOf(headings, heading).endLine - 1).join("\n");
  const found: Record<string, string[]> = { list_item_open: [], tr_open: [], heading_open: [] };
  let [open, depth, inHeader]: [string[] | undefined, number, boolean] = [undefined, 0, false];
  eachBlock(section, ({ type, level, content }) => {
    if (type.startsWith("thead")) inHeader = type === "thead_open";
    if (open && level <= depth) open = undefined;
    if (!open && !inHeader && Object.hasOwn(found, type)) {
      [open, depth] = [found[type], level];
      open.push("");
    }
    if (open && type === "inline") open[open.length - 1] += ` ${plainText(content)}`;
  });
  const numbered = found.heading_open.filter((title) => /\d/.test(title));
  return ([numbered, found.list_item_open, found.tr_open].find(({ length }) => length > 0) ?? found.heading_open)
    .map((text) => oneLine(text, LONGEST));
}

/** The criteria of all the sealers, with the results of `report`. One that no sealer has a test for is flagged. */
export function criteriaEvidence(claims: Claim[], report: Pick<Report, "results">): Evidence {
  if (claims.length === 0) return {};
  const results = suitesIn(report);
  const failing = new Set(combined(results).failures.map(({ name }) => name));
  const criteria = [...Map.groupBy(claims, ({ id, text }) => `${id} ${text}`).values()].map((same): Criterion => {
    const [{ id, text }] = same;
    const [tests, guards] = [same.flatMap(({ tests }) => tests), same.flatMap(({ guards }) => guards)];
    const result = tests.some((test) => failing.has(test))
      ? "failing"
      : tests.length > guards.length
      ? "proved"
      : "guard";
    return { id, text, tests, status: tests.length === 0 ? "untested" : results.length === 0 ? "tested" : result };
  });
  return {
    criteria,
    lasting: true,
    flags: criteria.filter(({ status }) => status === "untested").map(({ id, text }) => ({
      kind: "unproved",
      path: "",
      message: `no sealed test shows ${id === null ? "this" : `criterion ${id}`}: ${text}`,
    })),
  };
}
