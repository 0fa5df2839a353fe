import { spawn } from "node:child_process";
import { appendFileSync, rmSync } from "node:fs";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { journalPath } from "../lib/store/journal.ts";
import { Scene, until, which } from "../tests/support/scene.ts";
import { smallPipeline } from "../tests/ui/support/small_run.ts";
import type { Figure } from "./figure.ts";

const ROWS = 40;
const KEYS = 1000;
const EVENTS_A_SECOND = 2000;
const DIFF_LINES = 50_000;
const JOURNAL_EVENTS = 1_000_000;
const IDLE_MS = 3000;
const PATIENCE_MS = 30_000;
const FRAME_END = "\x1b[?2026l";
const ROW_START = "\x1b[2K";

/** `gatehouse attach`, compiled, on a 140x40 pseudo-terminal from util-linux's `script`. */
class Attached {
  output = "";
  readonly #child;
  #onOutput = (): void => {};

  constructor(scene: Scene) {
    const script = which("script");
    if (!script) throw new Error("the screen's benchmark needs `script` from util-linux");
    const command = `stty cols 140 rows ${ROWS}; exec '${scene.program[0]}' attach`;
    this.#child = spawn(script, ["-qc", command, "/dev/null"], {
      cwd: scene.repo,
      env: { ...scene.env, TERM: "xterm" },
    });
    this.#child.stdout.setEncoding("utf8").on("data", (text: string) => {
      this.output += text;
      this.#onOutput();
    });
  }

  /** The milliseconds from pressing `key` to the end of the frame that shows `expected`. */
  time(key: string, expected: string): Promise<number> {
    this.output = "";
    const start = performance.now();
    if (key !== "") this.#child.stdin.write(key);
    return new Promise((resolve, reject) => {
      const timer = setTimeout(() => reject(new Error(`"${expected}" never appeared`)), PATIENCE_MS);
      this.#onOutput = (): void => {
        const at = this.output.indexOf(expected);
        if (at < 0 || !this.output.includes(FRAME_END, at)) return;
        clearTimeout(timer);
        resolve(performance.now() - start);
      };
    });
  }

  close(): void {
    this.#child.kill();
  }
}

/** The screen's speed, from outside the compiled binary: bytes in at its terminal, bytes out. */
export async function measure(): Promise<Figure[]> {
  const scene = new Scene();
  try {
    smallPipeline(scene);
    scene.write({ hold: "" }, scene.out);
    await scene.exits(0, ["run", "--detach", "Write notes"]);
    await until(() => scene.exists("prompt-one", scene.out));
    const { run_dir, worktree_path } = await scene.state();
    const journal = journalPath(run_dir);
    const streaming = await attached(scene, "Activity", (screen) => whileStreaming(screen, journal));

    const source = Array.from({ length: DIFF_LINES }, (_, line) => `export const value${line} = compute(${line});\n`);
    scene.write({ "large.ts": source.join("") }, worktree_path);
    rmSync(join(scene.out, "hold"));
    await until(async () => (await scene.state()).status === "waiting");
    for (let written = 0; written < JOURNAL_EVENTS; written += 10_000) appendFileSync(journal, events(written, 10_000));
    return [...streaming, ...await attached(scene, "CHECKPOINT", whileWaiting)];
  } finally {
    await scene.dispose();
  }
}

async function attached(
  scene: Scene,
  first: string,
  use: (screen: Attached, attachMs: number) => Promise<Figure[]>,
): Promise<Figure[]> {
  const screen = new Attached(scene);
  try {
    return await use(screen, await screen.time("", first));
  } finally {
    screen.close();
  }
}

async function whileStreaming(screen: Attached, journal: string): Promise<Figure[]> {
  const start = performance.now();
  let sent = 0;
  const stream = setInterval(() => {
    const due = Math.floor((performance.now() - start) * EVENTS_A_SECOND / 1000);
    appendFileSync(journal, events(sent, due - sent));
    sent = due;
  }, 10);
  const times: number[] = [];
  try {
    // Each of these keys changes every row of the body. The uneven pause spreads them over the screen's polling.
    while (times.length < KEYS) {
      times.push(await screen.time("?", "While it runs"));
      await sleep(times.length % 13);
      times.push(await screen.time("q", "Activity"));
      await sleep(times.length % 47);
    }
  } finally {
    clearInterval(stream);
  }
  await sleep(500);
  await screen.time("g", "scrolled back");
  const kept = sent - Number(/event (\d+)/.exec(screen.output)?.[1]);
  const percentile = (rank: number): number => times.toSorted((a, b) => a - b)[Math.ceil(KEYS * rank / 100) - 1];
  return [
    figure(`key to paint, median, at ${EVENTS_A_SECOND} events a second`, percentile(50), "ms"),
    figure(`key to paint, 99th percentile of ${KEYS}, at ${EVENTS_A_SECOND} events a second`, percentile(99), "ms"),
    figure("lines of activity kept after that stream", kept, "lines"),
  ];
}

async function whileWaiting(screen: Attached, attachMs: number): Promise<Figure[]> {
  await sleep(500);
  screen.output = "";
  await sleep(IDLE_MS);
  const idle = screen.output.length;
  await screen.time("j", "send feedback");
  const rows = screen.output.split(ROW_START).length - 1;
  return [
    figure(`attach to a run with ${JOURNAL_EVENTS} events`, attachMs, "ms"),
    figure(`written in ${IDLE_MS / 1000} s at a checkpoint`, idle, "bytes"),
    figure(`rows of ${ROWS} written when two change`, rows, "rows"),
    figure(`open a diff of ${DIFF_LINES} lines`, await screen.time("d", "value1 = "), "ms"),
  ];
}

function events(first: number, amount: number): string {
  const at = new Date().toISOString();
  return Array.from({ length: amount }, (_, index) => {
    const text = `event ${first + index}: the agent reads the router and thinks about where the limit belongs`;
    return JSON.stringify({ at, type: "text", step: "one", text }) + "\n";
  }).join("");
}

function figure(what: string, measured: number, unit: string): Figure {
  return { what, measured: `${Number(measured.toFixed(1))} ${unit}` };
}
