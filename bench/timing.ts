import { spawnSync } from "node:child_process";
import type { Figure } from "./figure.ts";

/** Where and with what environment a command runs. */
export interface Surroundings {
  repo: string;
  env: Record<string, string>;
}

/** The milliseconds from a command's start to its exit. Throws unless it exits with `code`. */
export function time([program, ...args]: string[], { repo, env }: Surroundings, code: number = 0): number {
  const started = performance.now();
  const { status, stderr } = spawnSync(program, args, {
    cwd: repo,
    env,
    encoding: "utf8",
    stdio: ["ignore", "ignore", "pipe"],
  });
  const elapsed = performance.now() - started;
  if (status !== code) throw new Error(`${program} ${args.join(" ")} exited with ${status}: ${stderr}`);
  return elapsed;
}

/** The median of each contender's times. They take turns, so that a busy spell slows them all alike. */
export async function medians(rounds: number, contenders: (() => number | Promise<number>)[]): Promise<number[]> {
  const times = contenders.map((): number[] => []);
  for (let round = 0; round < rounds; round++) {
    for (const [index, contender] of contenders.entries()) times[index].push(await contender());
  }
  return times.map((own) => own.toSorted((a, b) => a - b)[rounds >> 1]);
}

/** A figure that sets one time against another. */
export function ratio(what: string, ours: number, theirs: number, baseline: string): Figure {
  const ms = (value: number): string => `${value.toFixed(value < 100 ? 1 : 0)} ms`;
  return { what, measured: `${(ours / theirs).toFixed(2)} times ${baseline} (${ms(ours)} against ${ms(theirs)})` };
}
