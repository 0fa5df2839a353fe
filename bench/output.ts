import { readFileSync } from "node:fs";
import { Scene } from "../tests/support/scene.ts";
import type { Figure } from "./figure.ts";

const GB = 1e9;

function event(type: string, part: object): string {
  return JSON.stringify({ type, sessionID: "ses_1", part });
}

/** An opencode event for a command that printed `size` characters. */
function toolEvent(size: number): string {
  const state = { status: "completed", input: { command: "make" }, output: "compiled ✓\n".repeat(size / 11) };
  return event("tool_use", { tool: "bash", state });
}

/** Each agent prints `line` again and again until it has printed `bytes`. */
const FLOODS = [
  { what: "1 GB of agent output, as lines of text", kind: "command", line: "word ".repeat(16) + "\n", bytes: GB },
  { what: "1 GB of agent output, as 10 KB events", kind: "opencode", line: toolEvent(1e4) + "\n", bytes: GB },
  { what: "1 GB of agent output, as 1 MB events", kind: "opencode", line: toolEvent(1e6) + "\n", bytes: GB },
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
  return figures;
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
  let peak = 0;
  const sampler = setInterval(() => peak = Math.max(peak, highWaterKib(run.child.pid)), 5);
  const { code, output } = await run.done;
  clearInterval(sampler);
  if (code !== 3 || peak === 0) throw new Error(`The run exited ${code}, at ${peak} KiB:\n${output.slice(-2000)}`);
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
