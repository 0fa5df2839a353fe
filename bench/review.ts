import { rmSync } from "node:fs";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { Scene, until } from "../tests/support/scene.ts";
import { smallPipeline } from "../tests/ui/support/small_run.ts";
import { type Attached, attached, percentile } from "./attached.ts";
import type { Figure } from "./figure.ts";

const LINES = 50_000;
const KEYS = 1000;
/** Most of these bring a page into view that has not been coloured yet. */
const READING = [..."  j j  jj "];
const MEGABYTE = 1e6;

type Files = Record<string, string>;

/** The review's speed, from outside the compiled binary, with syntax colour and shades on. */
export async function measure(): Promise<Figure[]> {
  const spread = (files: number, text: string): Files =>
    Object.fromEntries(
      Array.from({ length: files }, (_, index) => [`src/part${1000 + index}.ts`, `// ${index}\n${text}`]),
    );
  const rewritten = (lines: number): string =>
    code(lines).replace(/(?<=\n) {2}(const|if|return)(.*)/g, "  $1$2 // now");
  return [
    ...await figuresOf(`one new file of ${LINES} lines`, {}, { "src/large.ts": code(LINES) }),
    ...await figuresOf(
      `${LINES} changed lines in 250 files, side by side`,
      spread(250, code(200)),
      spread(250, rewritten(200)),
    ),
    ...await figuresOf("a file with a minified line of 5 MB", {}, {
      "a.min.js": "var a=f(1,'b');".repeat(MEGABYTE / 3) + "\n" + code(LINES),
    }),
    ...await figuresOf("a diff of 500 MB in 500 files", {}, spread(500, code(LINES).slice(0, MEGABYTE))),
  ];
}

/** Opens the diff of a step that turns `before` into `after`, and reads through it. */
async function figuresOf(what: string, before: Files, after: Files): Promise<Figure[]> {
  const scene = new Scene({ "README.md": "A project.\n", ...before });
  try {
    smallPipeline(scene);
    scene.write({ hold: "" }, scene.out);
    await scene.exits(0, ["run", "--detach", "Write code"]);
    await until(() => scene.exists("prompt-one", scene.out));
    scene.write(after, (await scene.state()).worktree_path);
    rmSync(join(scene.out, "hold"));
    await until(async () => (await sleep(200), await scene.state()).status === "waiting", "the checkpoint", 600_000);
    const [openMs, ...times] = await attached(scene, "CHECKPOINT", read);
    const [median, worst] = [50, 100].map((rank) => percentile(times, rank).toFixed(1));
    return [
      { what: `${what}: open`, measured: `${openMs.toFixed(0)} ms` },
      {
        what: `${what}: key to paint, 99th percentile of ${KEYS}`,
        measured: `${percentile(times, 99).toFixed(1)} ms (median ${median}, worst ${worst})`,
      },
    ];
  } finally {
    await scene.dispose();
  }
}

/** The time until the diff's first lines are on the screen, and then that of each key. */
async function read(screen: Attached): Promise<number[]> {
  await sleep(1000);
  const times = [await screen.time("d", "Files")];
  while (times.length <= KEYS) {
    await sleep(10 + times.length % 13);
    times.push(await screen.time(READING[times.length % READING.length], "▌"));
  }
  return times;
}

function code(lines: number): string {
  return Array.from({ length: lines / 8 }, (_, index) =>
    `/** Gives the limit of plan ${index}. */
export function limit${index}(key: string, plans: Map<string, number>): number {
  const known = plans.get(\`plan-\${key}\`) ?? ${index};
  if (known < 0) throw new Error("a limit cannot be negative");
  const burst = Math.min(known * 2, 10_000);
  return key.startsWith("team") ? burst : known;
}

`).join("");
}
