import { isLowFlag } from "../../evidence/confidence.ts";
import type { Flag } from "../../evidence/evidence.ts";
import { count } from "../../text/format.ts";
import { oneLine } from "../../text/sanitize.ts";
import { wrapCopyable } from "../lines/copyable.ts";
import { type Line, span } from "../lines/line.ts";

/** So that many flags of one kind cannot push another kind out of sight. A concern asks for a decision, so more show. */
const LISTED = 3;
const LISTED_CONCERNS = 8;
const LONGEST = 500;

/** The flags as a panel lists them, kind by kind. */
export function flagLines(flags: readonly Flag[], width: number): Line[] {
  return [...Map.groupBy(flags, ({ kind }) => kind)].flatMap(([kind, same]) => {
    const most = kind === "concern" ? LISTED_CONCERNS : LISTED;
    const shown = same.length > most + 1 ? same.slice(0, most) : same;
    const rest = `  and ${count(same.length - shown.length, `more ${kind} flag`)}`;
    return [
      ...shown.flatMap((flag) => wrapCopyable([span(oneLine(describeFlag(flag), LONGEST))], width, flagMark(flag))),
      ...shown.length < same.length ? wrapCopyable([span(rest, "faint")], width) : [],
    ];
  });
}

/** A flag's message, after its place unless the message names that itself. */
export function describeFlag({ path, line, message }: Flag): string {
  const isNamed = message.split(/[\s`'"():,]+/).some((word) => word.replace(/\.$/, "") === path) ||
    message.startsWith(path);
  return isNamed ? message : `${path}${line ? `:${line}` : ""}: ${message}`;
}

/** What stands before a flag: red for one that makes confidence Low. */
export function flagMark(flag: Flag): Line {
  return [span("! ", isLowFlag(flag) ? "bad" : "warning")];
}
