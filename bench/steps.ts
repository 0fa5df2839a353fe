import { join } from "node:path";
import { BINARY, Scene } from "../tests/support/scene.ts";
import type { Figure } from "./figure.ts";
import { medians, ratio, time } from "./timing.ts";

const LOOP = "a shell loop of the same agent, git add -A and git commit";
const AGENT =
  'cat > /dev/null; printf "# Result\\n\\nStep %s of %s.\\n" "$GATEHOUSE_STEP" $$ > "out/$GATEHOUSE_STEP.md"\n';
/** In the large repository, the steps between these two are timed. */
const [SHORT, LONG] = [5, 25];

function sceneWith(files: number): Scene {
  const scene = new Scene({ "out/.keep": "" });
  scene.write({ "agent.sh": AGENT }, scene.dir);
  for (let index = 0; index < files; index++) scene.write({ [`src/${index % 500}/${index}.txt`]: `File ${index}.\n` });
  scene.git("config", "gc.auto", "0");
  scene.git("add", "-A");
  scene.git("commit", "-q", "--allow-empty", "-m", "Add many files");
  scene.git("repack", "-adq");
  return scene;
}

/** A whole run of `count` steps, from the command's start to its checkpoint. */
function gatehouse(scene: Scene, count: number): number {
  const steps = Array.from({ length: count }, (_, index) => ({
    id: `s${index}`,
    prompt: "Write it.",
    artifacts: [{ path: `out/s${index}.md`, headings: ["# Result"] }],
  }));
  const agents = { default: { kind: "command", command: ["sh", join(scene.dir, "agent.sh")] } };
  const config = { agents, workspace: { sandbox: "off" }, phases: [{ id: "all", steps }] };
  scene.write({ "config.yaml": JSON.stringify(config, null, 1) }, scene.dir);
  const elapsed = time([...BINARY, "run", "--config", join(scene.dir, "config.yaml"), "a goal"], scene, 3);
  time([...BINARY, "abort"], scene, 4);
  return elapsed;
}

function loop(scene: Scene, count: number): number {
  const script = `for n in $(seq 0 ${count - 1}); do
    echo Write it. | GATEHOUSE_STEP=s$n sh ../agent.sh && git add -A && git commit -qm "Step $n" || exit
  done`;
  const before = scene.git("rev-parse", "HEAD");
  const elapsed = time(["sh", "-c", script], scene);
  scene.git("reset", "-q", "--hard", before);
  return elapsed;
}

/** The time of one step in the middle of a run, from the journal, so that the checkout is left out. */
async function stepInRun(scene: Scene): Promise<number> {
  const { done } = scene.start(["run", "--json", "--config", join(scene.dir, "config.yaml"), "a goal"]);
  const events = (await done).stdout.trim().split("\n").map((line: string) => JSON.parse(line));
  const ends = events.filter((event: { status?: string }) => event.status === "done");
  time([...BINARY, "abort"], scene, 4);
  return (Date.parse(ends[LONG - 1].at) - Date.parse(ends[SHORT - 1].at)) / (LONG - SHORT);
}

/** What Gatehouse adds to an agent that takes no time, with the sandbox off. */
export async function measure(): Promise<Figure[]> {
  // The large repository is made last: while the kernel writes it out, every sync takes longer.
  return [...await amongFewFiles(), await amongManyFiles()];
}

async function amongFewFiles(): Promise<Figure[]> {
  const scene = sceneWith(0);
  try {
    const [sixty, shell] = await medians(7, [() => gatehouse(scene, 60), () => loop(scene, 60)]);
    const [long, short] = await medians(3, [() => gatehouse(scene, 600), () => gatehouse(scene, 60)]);
    return [ratio("a 60-step run", sixty, shell, LOOP), ratio("600 steps", long, short, "60 steps")];
  } finally {
    await scene.dispose();
  }
}

async function amongManyFiles(): Promise<Figure> {
  const scene = sceneWith(50_000);
  try {
    gatehouse(scene, LONG);
    const [step, turn] = await medians(3, [() => stepInRun(scene), () => loop(scene, LONG) / LONG]);
    return ratio("a step among 50,000 files", step, turn, "a round of that loop there");
  } finally {
    await scene.dispose();
  }
}
