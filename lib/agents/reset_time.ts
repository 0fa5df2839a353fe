const UNIT_MS: Record<string, number> = { ms: 1, s: 1000, m: 60_000, h: 3_600_000, d: 86_400_000 };
const AMOUNT = String.raw`(\d{1,9}(?:\.\d+)?) ?(ms|milli|[smhd])[a-z]*`;
const AMOUNTS = `((?:${AMOUNT}(?:,? and |,? )?){1,4})`;
/** When to retry comes first: an agent that also says when the quota resets has added a margin to it. */
const DURATIONS = ["retry(?:ing)?|try again", "resets?"].map((verb) =>
  new RegExp(`(?:${verb}) (?:in|after) ${AMOUNTS}`, "i")
);
const MONTHS = ["jan", "feb", "mar", "apr", "may", "jun", "jul", "aug", "sep", "oct", "nov", "dec"];
const DATE = String.raw`(?<month>${MONTHS.join("|")})[a-z]* (?<day>\d\d?)[a-z]*,?(?: (?<year>\d{4}),?)?(?: at)? `;
const CLOCK_TIME = new RegExp(
  String.raw`(?:try again at|resets(?: at)?) (?:${DATE})?(?<hour>\d\d?)(?::(?<minute>\d\d))?\s?(?<half>[ap])m` +
    String.raw`(?: \((?<zone>[\w/+-]+)\))?`,
  "i",
);

/** The wait that a `Retry-After` header asks for, in seconds or as a date. */
export function retryAfter(header: string): number | undefined {
  const wait = /^\d{1,9}(\.\d+)?$/.test(header) ? Number(header) * 1000 : Date.parse(header) - Date.now();
  return wait >= 0 ? wait : undefined;
}

/**
 * The milliseconds to wait by a message such as "try again in 15 hours 23 minutes" or "resets Dec 28, 4:25pm (UTC)".
 * A time with no zone of its own is in `zone`, by default this machine's.
 */
export function statedWait(message: string, zone: string | undefined, now: number): number | undefined {
  const amounts = DURATIONS.map((pattern) => pattern.exec(message)?.[1]).find(Boolean);
  if (amounts) {
    return [...amounts.toLowerCase().matchAll(new RegExp(AMOUNT, "g"))]
      .reduce((total, [, amount, unit]) => total + Math.round(Number(amount) * (UNIT_MS[unit] ?? 1)), 0);
  }
  const time = CLOCK_TIME.exec(message)?.groups;
  try {
    const wait = time && momentOf(time, time.zone ?? zone, now) - now;
    return wait && wait > 0 ? wait : undefined;
  } catch {
    return undefined; // The zone is not one that the runtime knows.
  }
}

/** The next moment at which clocks in `zone` show this time, or the last one if that was within the hour. */
function momentOf(time: Record<string, string | undefined>, zone: string | undefined, now: number): number {
  const today = new Date(now + offsetAt(now, zone));
  const shown = new Date(today);
  const hour = Number(time.hour) % 12 + (time.half?.toLowerCase() === "p" ? 12 : 0);
  shown.setUTCHours(hour, Number(time.minute ?? 0), 0, 0);
  if (time.month) {
    const month = MONTHS.indexOf(time.month.toLowerCase());
    const isNextYear = month < today.getUTCMonth() - 1;
    shown.setUTCFullYear(Number(time.year ?? today.getUTCFullYear() + Number(isNextYear)), month, Number(time.day));
  } else if (shown.getTime() < today.getTime() - UNIT_MS.h) shown.setUTCDate(shown.getUTCDate() + 1);
  // Summer time may begin or end before then.
  return shown.getTime() - offsetAt(shown.getTime() - offsetAt(now, zone), zone);
}

/** How far clocks in a zone are ahead of UTC at a moment. */
function offsetAt(moment: number, timeZone: string | undefined): number {
  const shown = new Date(moment).toLocaleString("sv-SE", { timeZone });
  return Date.parse(`${shown.replace(" ", "T")}Z`) - Math.floor(moment / 1000) * 1000;
}
