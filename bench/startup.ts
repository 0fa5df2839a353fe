import { spawn } from "node:child_process";
import { mkdirSync, readFileSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { BINARY, Scene, which } from "../tests/support/scene.ts";
import { given } from "../tests/support/scripted.ts";
import type { Figure } from "./figure.ts";
import { medians, ratio, time } from "./timing.ts";

/** The milliseconds until `marker` reaches a terminal, less those until the shell's own first output did. */
function firstPaint(scene: Scene, command: string, marker: string): Promise<number> {
  const child = spawn(which("script"), ["-qefc", `stty rows 24 cols 80; echo go; exec ${command}`, "/dev/null"], {
    cwd: scene.repo,
    env: { ...scene.env, TERM: "xterm-256color", SHELL: "/bin/sh" },
  });
  let output = "", started = 0, elapsed: number | undefined;
  child.stdout.setEncoding("utf8").on("data", (text: string) => {
    started ||= performance.now();
    if (elapsed !== undefined || !(output += text).includes(marker)) return;
    elapsed = performance.now() - started;
    child.kill("SIGTERM");
  });
  return new Promise((resolve, reject) =>
    child.on("close", () => elapsed === undefined ? reject(new Error(`never painted: ${output}`)) : resolve(elapsed))
  );
}

/** Stores copies of a finished run until the repository has `total`. */
function multiply(runDir: string, from: number, total: number): void {
  const text = readFileSync(join(runDir, "state.json"), "utf8");
  const id = JSON.parse(text).run_id;
  for (let index = from; index < total; index++) {
    mkdirSync(join(dirname(runDir), `copy-${index}`));
    writeFileSync(join(dirname(runDir), `copy-${index}/state.json`), text.replaceAll(id, `copy-${index}`));
  }
}

async function finishedRuns(total: number): Promise<Scene> {
  const scene = new Scene();
  given(scene, "good");
  await scene.exits(3, ["run", "--skip-all", "a goal"]);
  await scene.exits(0, ["approve", "--merge"]);
  multiply((await scene.state()).run_dir, 1, total);
  return scene;
}

/** The times of short commands, and `runs` with many runs beside few. */
export async function measure(): Promise<Figure[]> {
  const scene = new Scene();
  const [few, many] = [await finishedRuns(100), await finishedRuns(1000)];
  try {
    given(scene, "good");
    await scene.exits(3, ["run", "a goal"]);
    const [gatehouse] = BINARY;
    const timed = {
      "--version": () => time([gatehouse, "--version"], scene),
      "--help": () => time([gatehouse, "--help"], scene),
      "status, redirected": () => time([gatehouse, "status"], scene),
      "status, on a terminal": () => firstPaint(scene, `${gatehouse} status`, "CHECKPOINT"),
      "first paint of attach": () => firstPaint(scene, `${gatehouse} attach`, "CHECKPOINT"),
    };
    const times = await medians(41, Object.values(timed));
    const [hundred, thousand] = await medians(9, [few, many].map((each) => () => time([gatehouse, "runs"], each)));
    return [
      ...Object.keys(timed).map((what, index) => ({ what, measured: `${times[index].toFixed(0)} ms` })),
      ratio("runs with 1,000 runs", thousand, hundred, "the time with 100"),
    ];
  } finally {
    for (const each of [scene, few, many]) await each.dispose();
  }
}
