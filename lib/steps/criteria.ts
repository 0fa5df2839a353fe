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
/** How a criterion numbers itself: "AC-3", "Criterion 3", "3." or "1.2". */
const LABEL = /^\s*((AC|criterion)[ -]?\d+(\.\d+)*|\d+(\.\d+)+|\d+[.:)])/i;

/** The criteria of a suite, with each one of the `documents` that it leaves out. Undefined if it claims nothing. */
export function claimsOf({ criteria }: Suite, documents: string[], onBase: TestRun, by?: string): Claim[] | undefined {
  if (!criteria) return undefined;
  const required = documents.map(criteriaIn).find(({ length }) => length > 0) ?? [];
  const failed = new Set(onBase.failures.map(({ name }) => name));
  const labelOf = (id?: string | null): string => numberIn(id ?? "") ?? "";
  const claim = (id: string | null, text: string, own: typeof criteria): Claim => {
    const tests = [...new Set(own.flatMap(({ tests }) => tests))].map((test) => nameIn({ by }, test));
    return { id, text: oneLine(text, LONGEST), tests, guards: tests.filter((test) => !failed.has(test)) };
  };
  const labels = new Set(required.map(({ id }) => id));
  // Where the document's own numbers do not run from 1, a sealer may have counted instead.
  const meant = (id?: string | null): string | undefined =>
    labels.has(labelOf(id)) ? labelOf(id) : required[Number(labelOf(id)) - 1]?.id;
  return [
    ...required.map(({ id, text }) => claim(id, text, criteria.filter((own) => meant(own.id) === id))),
    ...criteria.filter(({ id }) => meant(id) === undefined)
      .map((own) => claim(own.id ?? null, own.text ?? `criterion ${own.id}`, [own])),
  ];
}

/**
 * The criteria under each heading "Acceptance criteria" of a document, with their own numbers. Where several lists each
 * start again, an id is the list's number and the item's, as in 2.1.
 */
export function criteriaIn(document: string): { id: string; text: string }[] {
  const { headings } = outlineOf(document);
  const lines = document.split("\n");
  let end = 0;
  const items = headings.filter(({ title }) => /acceptance criteria/i.test(title)).flatMap((heading) => {
    if (heading.line < end) return [];
    end = bodyOf(headings, heading).endLine;
    return itemsIn(lines.slice(heading.lastLine, end - 1).join("\n"));
  });
  const isUnique = new Set(items.map(({ id }) => id)).size === items.length;
  let list = 0;
  return items.map(({ id, text }, index) => {
    if (index === 0 || Number(id) <= Number(items[index - 1].id)) list++;
    return { id: isUnique ? id : `${list}.${id}`, text };
  });
}

/** A section's numbered items; else its subsections, if they are numbered as criteria; else its bullets or table rows. */
function itemsIn(section: string): { id: string; text: string }[] {
  const found: { type: string; number: string; text: string }[] = [];
  let [isOpen, depth, inHeader] = [false, 0, false];
  eachBlock(section, ({ type, level, content, info }) => {
    if (type.startsWith("thead")) inHeader = type === "thead_open";
    if (level <= depth) isOpen = false;
    if (!isOpen && !inHeader && ["list_item_open", "tr_open", "heading_open"].includes(type)) {
      [isOpen, depth] = [true, level];
      found.push({ type, number: info, text: "" });
    }
    if (isOpen && type === "inline") found[found.length - 1].text += ` ${plainText(content)}`;
  });
  const ofType = (wanted: string): typeof found => found.filter(({ type }) => type === wanted);
  const chosen = [
    found.filter(({ number }) => number !== ""),
    ofType("heading_open").filter(({ text }) => LABEL.test(text)),
    ofType("list_item_open"),
    ofType("tr_open"),
  ].find(({ length }) => length > 0) ?? found;
  // In Markdown every item may be written as "1.", and is then shown with its place.
  const isCounted = chosen.every(({ number }) => number === chosen[0].number);
  return chosen.map(({ number, text }, index) => ({
    id: numberIn((number === "" ? LABEL.exec(text)?.[0] : isCounted && chosen.length > 1 ? "" : number) ?? "") ??
      `${index + 1}`,
    text: oneLine(text, LONGEST),
  }));
}

/** "1.2" of "AC-01.2". */
function numberIn(label: string): string | undefined {
  return /\d+(\.\d+)*/.exec(label)?.[0].replace(/\b0+(?=\d)/g, "");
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
