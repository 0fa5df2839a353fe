import * as z from "zod";

/** Text, which YAML may have been given without quotes. It can be empty. */
export const anyText = z.union([z.string(), z.number(), z.boolean()]).transform(String)
  .refine((value) => !value.includes("\0"), "must not hold a zero byte");

/** Text that is not blank. */
export const text = anyText.refine((value) => value.trim() !== "", "must not be empty");

/** A shell command. One copied from a web page may hold spaces that the shell takes for letters. */
export const shellCommand = text.refine(
  (command) =>
    command.includes("<<") || !/[\u00a0\u2007\u202f\u3000]/.test(command.replace(/'[^']*'|"[^"]*"|#.*/g, "")),
  "holds a non-breaking space, which the shell does not take for a space; retype it, or put it in quotes",
);

/** True or false, also as YAML 1.1 spelt them. */
export const flag = z.union([
  z.boolean(),
  z.string().regex(/^(?:true|false|[Yy]es|[Nn]o|[Oo]n|[Oo]ff)$/, "must be true or false")
    .transform((word) => /^(?:true|yes|on)$/i.test(word)),
]);

/** A whole number from `least` on, with or without quotes. */
export function whole(least: number): z.ZodType<number> {
  const digits = z.string().regex(/^\d+(?:[_,]\d{3})*$/, "must be a whole number");
  return z.union([z.int().min(least), digits]).transform((value) => Number(String(value).replace(/[_,]/g, "")))
    .refine((value) => value >= least, `must be at least ${least}`);
}

/** More than no dollars: `2.5`, or `$2.50`. */
export const dollars = z.union([z.number(), z.string().regex(/^\$?\d+(?:\.\d+)?$/, "must be an amount such as 2.50")])
  .transform((value) => Number(String(value).replace("$", ""))).refine((value) => value > 0, "must be more than 0");

/** A list, for which its one entry may stand. */
export function listOf<Entry extends z.ZodType>(entry: Entry): z.ZodType<z.output<Entry>[]> {
  return z.union([z.array(entry), entry]).transform((value) => Array.isArray(value) ? value : [value]) as z.ZodType<
    z.output<Entry>[]
  >;
}

const UNITS: Record<string, number> = { ms: 1, s: 1000, m: 60_000, h: 3_600_000, d: 86_400_000 };
const AMOUNT = "(\\d+(?:\\.\\d+)?)\\s*(ms|s(?:ec(?:ond)?s?)?|m(?:in(?:ute)?s?)?|h(?:(?:ou)?rs?)?|d(?:ays?)?)";
const DURATION = new RegExp(`^(?:\\d+(?:\\.\\d+)?|(?:${AMOUNT}\\s*)+)$`);

function milliseconds(value: string | number): number {
  const parts = [...String(value).matchAll(new RegExp(AMOUNT, "g"))];
  if (parts.length === 0) return Math.round(Number(value) * 1000);
  return Math.round(parts.reduce((sum, [, amount, unit]) => sum + Number(amount) * (UNITS[unit] ?? UNITS[unit[0]]), 0));
}

/** "90s", "1h30m" or a number of seconds, as milliseconds. */
export const duration = z.union([
  z.string().regex(DURATION, "must be a duration such as 90s, 10m or 1h30m (units: ms, s, m, h, d)"),
  z.number().min(0),
]).transform(milliseconds);

/** An id, which also names files and so holds no slash or space. */
export const identifier = text.refine(
  (id) => /^[\p{L}\p{N}_][\p{L}\p{M}\p{N}_.-]{0,59}$/u.test(id),
  'must be at most 60 letters, digits, "-", "_" and ".", with no spaces',
);
