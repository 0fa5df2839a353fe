import { join } from "node:path";
import { BINARY, Scene } from "../tests/support/scene.ts";
import type { Figure } from "./figure.ts";
import { ratio, time } from "./timing.ts";

const [FILES, CHANGED_FILES, LINES] = [50_000, 20, 50];

/** A command that notes when it starts and when it ends. */
const timed = (command: string): string =>
  `date +%s%3N >> "$OUT/times"; ${command}; code=$?; date +%s%3N >> "$OUT/times"; exit $code`;

/** How long `review` takes to show the panel of a 1,000-line change in a large repository. */
export async function measure(): Promise<Figure[]> {
  const scene = new Scene();
  try {
    const test = 'sleep 2; for f in src/*.sh; do [ $(sh $f | wc -l) = 50 ] && echo "ok - $f" || exit 1; done';
    scene.write(Object.fromEntries(Array.from({ length: FILES }, (_, n) => [`data/${n % 500}/${n}.txt`, `${n}\n`])));
    const sources = (word: string): Record<string, string> =>
      Object.fromEntries(Array.from({ length: CHANGED_FILES }, (_, n) => [
        `src/${n}.sh`,
        Array.from({ length: LINES }, (_, line) => `echo ${word} ${line}\n`).join(""),
      ]));
    scene.git("add", "data");
    const workspace = { setup: timed("sleep 5"), test: timed(`(${test})`) };
    scene.git("config", "gc.auto", "0");
    scene.commit({ ...sources("old"), "gatehouse.yaml": JSON.stringify({ workspace }) });
    scene.git("repack", "-adq");
    scene.git("switch", "-q", "-c", "change");
    scene.commit(sources("new"));
    scene.git("switch", "-q", "main");

    const checkout = time(["git", "worktree", "add", "-q", "--detach", join(scene.dir, "copy"), "change"], scene);
    const review = time([...BINARY, "review", "change"], scene, 3);
    const times: number[] = scene.read("times", scene.out).trim().split("\n").map(Number);
    const commands = times.reduce((sum, at, index) => sum + (index % 2 ? at : -at), 0);
    const allowance = `1.25 times its ${times.length / 2} commands (${commands} ms) and a checkout (${
      checkout.toFixed(0)
    } ms)`;
    return [ratio("review of 1,000 lines in 50,000 files", review, 1.25 * commands + checkout, allowance)];
  } finally {
    await scene.dispose();
  }
}
