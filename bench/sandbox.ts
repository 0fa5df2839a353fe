import { join } from "node:path";
import { BINARY, Scene } from "../tests/support/scene.ts";
import type { Figure } from "./figure.ts";
import { medians, time } from "./timing.ts";

const AGENT = 'cat > /dev/null; echo $$ > "$GATEHOUSE_STEP.md"';
/** A turn's time is the difference between runs of these lengths, so that what a run does once is left out. */
const [SHORT, LONG] = [5, 45];

function run(scene: Scene, sandbox: string, turns: number): number {
  const steps = Array.from(
    { length: turns },
    (_, at) => ({ id: `s${at}`, prompt: "Write it.", artifacts: `s${at}.md` }),
  );
  // Nothing connects to the model server or the listed host, but the way to each is opened for every turn.
  const agents = { default: { kind: "command", command: ["sh", "-c", AGENT], base_url: "http://localhost:8080/v1" } };
  const workspace = { sandbox, share: ["~/tools"], network: ["mirror.test"] };
  scene.write({ "config.yaml": JSON.stringify({ agents, workspace, phases: [{ id: "all", steps }] }) }, scene.dir);
  const elapsed = time([...BINARY, "run", "--config", join(scene.dir, "config.yaml"), "a goal"], scene, 3);
  time([...BINARY, "abort"], scene, 4);
  return elapsed;
}

/** What the sandbox adds to a turn of an agent that takes no time. */
export async function measure(): Promise<Figure[]> {
  const scene = new Scene();
  try {
    scene.write({ "tools/tool": "" }, scene.home);
    const turn = (sandbox: string) => (): number =>
      (run(scene, sandbox, LONG) - run(scene, sandbox, SHORT)) / (LONG - SHORT);
    const [off, required, strict] = await medians(5, ["off", "required", "strict"].map(turn));
    return Object.entries({ required, strict }).map(([sandbox, ms]) => ({
      what: `a turn with sandbox: ${sandbox}`,
      measured: `${(ms - off).toFixed(1)} ms more than without the sandbox (${ms.toFixed(1)} ms against ${
        off.toFixed(1)
      } ms)`,
    }));
  } finally {
    await scene.dispose();
  }
}
