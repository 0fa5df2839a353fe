import { appendFileSync, rmSync } from "node:fs";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { journalPath } from "../lib/store/journal.ts";
import { Scene, until } from "../tests/support/scene.ts";
import { smallPipeline } from "../tests/ui/support/small_run.ts";
import { type Attached, attached, percentile, ROWS } from "./attached.ts";
import type { Figure } from "./figure.ts";

const KEYS = 1000;
const EVENTS_A_SECOND = 2000;
const JOURNAL_EVENTS = 1_000_000;
const IDLE_MS = 3000;
const ROW_START = "\x1b[2K";

/** The screen's speed, from outside the compiled binary: bytes in at its terminal, bytes out. */
export async function measure(): Promise<Figure[]> {
  const scene = new Scene();
  try {
    smallPipeline(scene);
    scene.write({ hold: "" }, scene.out);
    await scene.exits(0, ["run", "--detach", "Write notes"]);
    await until(() => scene.exists("prompt-one", scene.out));
    const { run_dir } = await scene.state();
    const journal = journalPath(run_dir);
    const streaming = await attached(scene, "Activity", (screen) => whileStreaming(screen, journal));

    rmSync(join(scene.out, "hold"));
    await until(async () => (await scene.state()).status === "waiting");
    for (let written = 0; written < JOURNAL_EVENTS; written += 10_000) appendFileSync(journal, events(written, 10_000));
    return [...streaming, ...await attached(scene, "CHECKPOINT", whileWaiting)];
  } finally {
    await scene.dispose();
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
  const kept = sent - Math.min(...[...screen.output.matchAll(/event (\d+)/g)].map(([, number]) => Number(number)));
  return [
    figure(`key to paint, median, at ${EVENTS_A_SECOND} events a second`, percentile(times, 50), "ms"),
    figure(
      `key to paint, 99th percentile of ${KEYS}, at ${EVENTS_A_SECOND} events a second`,
      percentile(times, 99),
      "ms",
    ),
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
