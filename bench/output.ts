import { spawn } from "node:child_process";
import { once } from "node:events";
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { Scene } from "../tests/support/scene.ts";
import type { Figure } from "./figure.ts";

const GB = 1e9;
const QUEUED = 30;

function event(type: string, part: object): string {
  return JSON.stringify({ type, sessionID: "ses_1", part });
}

/** opencode's events for commands that each printed `size` characters. They differ, so as not to be taken for a loop. */
function toolEvents(size: number): string {
  return Array.from({ length: 5 }, (_, part) => {
    const state = { status: "completed", input: { command: `make ${part}` }, output: "compiled ✓\n".repeat(size / 11) };
    return event("tool_use", { tool: "bash", state }) + "\n";
  }).join("");
}

/** Each agent prints `line` again and again until it has printed `bytes`. */
const FLOODS = [
  { what: "1 GB of agent output, as lines of text", kind: "command", line: "word ".repeat(16) + "\n", bytes: GB },
  { what: "1 GB of agent output, as 10 KB events", kind: "opencode", line: toolEvents(1e4), bytes: GB },
  { what: "1 GB of agent output, as 1 MB events", kind: "opencode", line: toolEvents(1e6), bytes: GB },
  { what: "a single 100 MB line", kind: "command", line: "x", bytes: 1e8 },
];

/** The binary's peak resident memory during a run whose agent floods it. Needs Linux's /proc. */
export async function measure(): Promise<Figure[]> {
  const figures: Figure[] = [];
  for (const flood of FLOODS) {
    const scene = new Scene();
    try {
      const started = performance.now();
      const peak = await peakMib(scene, flood);
      const measured = `${peak.toFixed(0)} MiB at the peak, in ${((performance.now() - started) / 1000).toFixed(1)} s`;
      figures.push({ what: flood.what, measured });
    } finally {
      await scene.dispose();
    }
  }
  return [...figures, ...await largeWork(), await idleQueue()];
}

async function largeWork(): Promise<Figure[]> {
  const scene = new Scene();
  try {
    const run = `for i in $(seq 500); do yes "line of file $i" | head -c 1000000 > "file-$i.txt"; done`;
    scene.commit({ "gatehouse.yaml": JSON.stringify({ phases: [{ id: "fill", run }] }) });
    await scene.exits(3, ["run", "fill"]);
    const [program, ...args] = scene.program;
    const child = spawn(program, [...args, "diff"], { cwd: scene.repo, env: scene.env });
    let bytes = 0;
    child.stdout.on("data", ({ length }) => bytes += length);
    const peak = await peakUntil(child.pid, once(child, "close"));
    const size = `${(bytes / 1e6).toFixed(0)} MB`;
    // With a key to look for, an export reads all of the work.
    const exporting = scene.start(["export", join(scene.out, "run.bundle")], {
      env: { A_TOKEN: "0123456789abcdef0123" },
    });
    const exportPeak = await peakUntil(exporting.child.pid, exporting.done);
    if ((await exporting.done).code !== 0) throw new Error(exporting.output());
    return [
      { what: `gatehouse diff of ${size}`, measured: `${peak.toFixed(0)} MiB at the peak` },
      { what: "gatehouse export of that run", measured: `${exportPeak.toFixed(0)} MiB at the peak` },
    ];
  } finally {
    await scene.dispose();
  }
}

async function idleQueue(): Promise<Figure> {
  const scene = new Scene();
  const ticks = (): number =>
    scene.pids().map((pid: string) => readFileSync(`/proc/${pid}/stat`, "latin1").split(") ")[1].split(" "))
      .reduce((sum: number, fields: string[]) => sum + Number(fields[11]) + Number(fields[12]), 0);
  try {
    scene.commit({ "gatehouse.yaml": JSON.stringify({ phases: [{ id: "wait", run: "sleep 600" }] }) });
    for (let index = 0; index <= QUEUED; index++) await scene.exits(0, ["run", "--queue", `job ${index}`]);
    await sleep(20_000);
    const before = ticks();
    await sleep(20_000);
    return {
      what: `${QUEUED} queued runs behind one at work`,
      measured: `${((ticks() - before) / 20).toFixed(1)}% of a core`,
    };
  } finally {
    await scene.dispose();
  }
}

async function peakMib(scene: Scene, { kind, line, bytes }: typeof FLOODS[number]): Promise<number> {
  const block = line.repeat(Math.ceil(1e7 / line.length));
  scene.write({ block, last: `\n${event("step_finish", { reason: "stop" })}\n` }, scene.out);
  const blocks = Math.ceil(bytes / Buffer.byteLength(block));
  const script = `for i in $(seq ${blocks}); do cat "$OUT/block" || exit; done; cat "$OUT/last"; echo done > done.txt`;
  const config = {
    agents: { default: { kind, command: ["sh", "-c", script] } },
    limits: { retries: 0, repairs: 0 },
    phases: [{ id: "flood", prompt: "Go.", artifacts: [{ path: "done.txt" }] }],
  };
  scene.commit({ "gatehouse.yaml": JSON.stringify(config) });

  const run = scene.start(["run", "flood"]);
  const peak = await peakUntil(run.child.pid, run.done);
  const { code, output } = await run.done;
  if (code !== 3 || peak === 0) throw new Error(`The run exited ${code}, at ${peak} MiB:\n${output.slice(-2000)}`);
  return peak;
}

/** The peak of a process in MiB, until it has `ended`. */
async function peakUntil(pid: number | undefined, ended: Promise<unknown>): Promise<number> {
  let peak = 0;
  const sampler = setInterval(() => peak = Math.max(peak, highWaterKib(pid)), 5);
  await ended;
  clearInterval(sampler);
  return peak / 1024;
}

/** The kernel's own record of the peak, so that no spike between two samples is missed. */
function highWaterKib(pid: number | undefined): number {
  try {
    return Number(/VmHWM:\s*(\d+)/.exec(readFileSync(`/proc/${pid}/status`, "latin1"))?.[1] ?? 0);
  } catch {
    return 0; // It has just exited.
  }
}
