import * as z from "zod/mini";
import type { Tally } from "./runners/tally.ts";

const text = z.string();

/** Something that the person must know though no contract is broken. `path` is empty if it concerns no one file. */
export const flagSchema = z.object({ kind: text, path: text, line: z.optional(z.number()), message: text });

/** A section of the findings and tests. An entry is a result, with whether it is good, or a quotation. */
export const detailSchema = z.object({
  title: text,
  entries: z.array(z.object({ text, is: z.enum(["good", "bad", "plain", "quote"]) })),
});

/** What a reviewer has said of one place. */
export const remarkSchema = z.object({
  step: text,
  path: text,
  line: z.nullable(z.number()),
  severity: z.enum(["low", "medium", "high"]),
  message: text,
});

export type Flag = z.infer<typeof flagSchema>;
export type Detail = z.infer<typeof detailSchema>;
export type Remark = z.infer<typeof remarkSchema>;

/** What a step has found out about one topic. */
export interface Claim {
  /** For the panel's key metrics. */
  figures?: string[];
  /** Further rows of the panel, by label. */
  rows?: Record<string, string>;
  /** Reasons for Low confidence, for Medium, and for High where there is none of those. */
  low?: string[];
  medium?: string[];
  high?: string;
  flags?: Flag[];
  notes?: string[];
  details?: Detail[];
  remarks?: Remark[];
  /** A phrase for each test that fails. An approval "when green" holds only while none is added. */
  failing?: string[];
  /** Figures that a gate can name. */
  metrics?: Record<string, number>;
  /** The tree or commit whose source was measured, and the reason for Medium confidence once that has changed. */
  measured?: { source: string; ifChanged?: string };
  /** How the project's own tests went. The claim's first figure says so too, and is shown beside the count before. */
  tests?: { command: string; tally: Tally };
  /** It is shown at every later checkpoint too. */
  lasting?: boolean;
  /** The step has something to show that only the person may see. */
  exhibits?: boolean;
}

/** A step's claims, by topic. A later step's claim on a topic replaces an earlier one's. */
export type Evidence = Record<string, Claim>;

/** The entries that apply. */
export function applying<Entry>(entries: (Entry | false | null | undefined | "")[]): Entry[] {
  return entries.filter((entry): entry is Entry => Boolean(entry));
}
