// Keeps a prompt to an agent's window, whatever has made it long: a goal, a diff, feedback, or all of them together.

import { Buffer } from "node:buffer";

/** A part of a prompt, from one "## " heading to the next. */
interface Section {
  text: string;
  /** The number of its first line in the whole prompt. */
  line: number;
}

/** With less than this for each section, the notes of what is cut would be most of the prompt. */
const SMALLEST_SHARE = 1000;
/** How much of a section's share goes to its start. The rest goes to its end, which often says what to do with it. */
const START_SHARE = 0.6;

/**
 * The prompt in at most `limit` bytes. Short sections stay whole, and the long ones share what is left. Each of those
 * loses its middle, and says in its place which lines to read in `path`, where the caller must put the whole prompt.
 */
export function fitPrompt(prompt: string, limit: number, path: string): string {
  if (Buffer.byteLength(prompt) <= limit) return prompt;
  const sections = sectionsOf(prompt);
  const share = fairShare(sections.map(({ text }) => Buffer.byteLength(text)), limit);
  if (share < SMALLEST_SHARE) return shorten({ text: prompt, line: 1 }, limit, path);
  return sections.map((section) => shorten(section, share, path)).join("");
}

function sectionsOf(prompt: string): Section[] {
  const sections = [{ text: "", line: 1 }];
  let fence = "";
  prompt.split(/(?<=\n)/).forEach((line, index) => {
    if (fence === "" && line.startsWith("## ")) sections.push({ text: "", line: index + 1 });
    sections[sections.length - 1].text += line;
    fence = fenceAfter(fence, line);
  });
  return sections;
}

/** The code fence that is open after a line, given the one that was open before it; "" for none. */
function fenceAfter(open: string, line: string): string {
  const [, fence = "", rest = ""] = /^(`{3,})([^`]*)$/.exec(line) ?? [];
  if (open === "") return fence;
  return fence.length >= open.length && rest.trim() === "" ? "" : open;
}

/** The largest size to which all of `sizes` can be capped, so that they add up to no more than `total`. */
function fairShare(sizes: number[], total: number): number {
  let left = total;
  for (const [index, size] of sizes.toSorted((a, b) => a - b).entries()) {
    const share = Math.floor(left / (sizes.length - index));
    if (size > share) return share;
    left -= size;
  }
  return total;
}

function shorten({ text, line }: Section, limit: number, path: string): string {
  const bytes = Buffer.from(text);
  if (bytes.length <= limit) return text;
  const note = (first: number, last: number): string =>
    `\n[Cut here to fit your context window. Read what is missing before you act on this part: lines ${first} to ` +
    `${last} of \`${path}\`, a few hundred at a time.]\n\n`;
  const longestFence = (text.match(/^`{3,}/gm) ?? []).reduce((most, { length }) => Math.max(most, length), 0);
  const room = Math.max(0, limit - Buffer.byteLength(note(1e9, 1e9)) - 2 * longestFence - 3);
  const from = breakNear(bytes, Math.floor(room * START_SHARE), -1);
  const to = breakNear(bytes, bytes.length - (room - from), 1);
  const [start, upToEnd] = [from, to].map((offset) => bytes.toString("utf8", 0, offset).split("\n"));
  const [closing, opening] = [start, upToEnd].map((lines) => lines.reduce(fenceAfter, "")).map((it) => it && `${it}\n`);
  return [
    start.join("\n").replace(/[^\n]$/, "$&\n"),
    closing,
    note(line + start.length - 1, line + upToEnd.length - (upToEnd.at(-1) === "" ? 2 : 1)),
    opening,
    bytes.toString("utf8", to),
  ].join("");
}

const NEWLINE = 10;
const LONG_LINE = 300;

/** The start of a line that is near `offset` in this direction. Within a very long line, the start of a character. */
function breakNear(bytes: Buffer, offset: number, direction: 1 | -1): number {
  for (let at = offset; at > 0 && at < bytes.length && Math.abs(at - offset) < LONG_LINE; at += direction) {
    if (bytes[at - 1] === NEWLINE) return at;
  }
  let at = offset;
  while ((bytes[at] & 0xc0) === 0x80) at += direction;
  return at;
}
