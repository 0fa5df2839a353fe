// Runs the benchmarks, or those named, and prints each figure.
import { availableParallelism, cpus } from "node:os";
import type { Figure } from "./figure.ts";

const ALL = [
  "startup",
  "steps",
  "parallel",
  "sandbox",
  "output",
  "check",
  "screen",
  "review",
  "recovery",
  "setup",
  "verifier",
  "any_change",
  "tasks",
  "flags",
];

const named = process.argv.slice(2);
console.log(`${availableParallelism()} cores of ${cpus()[0].model}\n`);
for (const name of named.length > 0 ? named : ALL) {
  const { measure } = await import(`./${name}.ts`) as { measure(): Promise<Figure[]> };
  for (const { what, measured } of await measure()) console.log(`${what}: ${measured}`);
}
