import { sanitize } from "./sanitize.ts";

const given = new Set<string>();
let held: string[] | null = null;

/** Tells the person, on standard error and only once, of something that does not stop the command. */
export function warn(message: string): void {
  if (given.has(message)) return;
  given.add(message);
  if (held) held.push(message);
  else print(message);
}

/** Keeps warnings back while the full screen is shown, where they would be drawn over. */
export function holdWarnings(): void {
  held ??= [];
}

/** Prints the warnings that were kept back, and keeps no more. */
export function releaseWarnings(): void {
  held?.forEach(print);
  held = null;
}

function print(message: string): void {
  console.error("%s", `gatehouse: warning: ${sanitize(message)}`);
}
