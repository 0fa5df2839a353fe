import { spawn } from "node:child_process";
import { type Scene, which } from "../tests/support/scene.ts";

/** The size of the terminal. */
export const [COLUMNS, ROWS] = [160, 45];

const PATIENCE_MS = 30_000;
const FRAME_END = "\x1b[?2026l";
const BACKGROUND_QUERY = "\x1b]11;?";

/** `gatehouse attach`, compiled, on a pseudo-terminal from util-linux's `script` that has every colour. */
export class Attached {
  output = "";
  readonly #child;
  #onOutput = (): void => {};

  constructor(scene: Scene) {
    const script = which("script");
    if (!script) throw new Error("the screen's benchmark needs `script` from util-linux");
    const command = `stty cols ${COLUMNS} rows ${ROWS}; exec '${scene.program[0]}' attach`;
    this.#child = spawn(script, ["-qc", command, "/dev/null"], {
      cwd: scene.repo,
      env: { ...scene.env, TERM: "xterm-256color", COLORTERM: "truecolor" },
    });
    this.#child.stdout.setEncoding("utf8").on("data", (text: string) => {
      if (text.includes(BACKGROUND_QUERY)) this.#child.stdin.write("\x1b]11;rgb:1414/1818/1f1f\x07");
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

/** Attaches to the scene's run, and calls `use` once the screen shows `first`, with the time that took. */
export async function attached<Result>(
  scene: Scene,
  first: string,
  use: (screen: Attached, attachMs: number) => Promise<Result>,
): Promise<Result> {
  const screen = new Attached(scene);
  try {
    return await use(screen, await screen.time("", first));
  } finally {
    screen.close();
  }
}

/** The time that `rank` percent of the times do not exceed. */
export function percentile(times: number[], rank: number): number {
  return times.toSorted((a, b) => a - b)[Math.ceil(times.length * rank / 100) - 1];
}
