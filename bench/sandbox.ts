import { join } from "node:path";
import { BINARY, Scene } from "../tests/support/scene.ts";
import type { Figure } from "./figure.ts";
import { medians, time } from "./timing.ts";

const AGENT = 'cat > /dev/null; echo $$ > "$GATEHOUSE_STEP.md"';
/** A turn's time is the difference between runs of these lengths, so that what a run does once is left out. */
const [SHORT, LONG] = [5, 45];
const HOME =
  `tools/tool .ssh/id .gnupg/key .aws/credentials .kube/config .docker/config.json .config/gh/hosts.yml .netrc
  .bash_history .claude/settings.json .codex/auth.json .cache/pip/wheel .npm/index`.split(/\s+/);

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

/** What the sandbox adds to a turn of an agent that takes no time, in a home folder with credentials to hide. */
export async function measure(): Promise<Figure[]> {
  const [scene, withLandlock] = [new Scene(), new Scene()];
  try {
    withLandlock.withoutBubblewrap();
    for (const one of [scene, withLandlock]) one.write(Object.fromEntries(HOME.map((path) => [path, ""])), one.home);
    const turn = (where: Scene, sandbox: string) => (): number =>
      (run(where, sandbox, LONG) - run(where, sandbox, SHORT)) / (LONG - SHORT);
    const sandboxes = {
      "the default sandbox, under bubblewrap": turn(scene, "auto"),
      "the default sandbox, under Landlock": turn(withLandlock, "auto"),
      "sandbox: strict": turn(scene, "strict"),
    };
    const [off, ...times] = await medians(5, [turn(scene, "off"), ...Object.values(sandboxes)]);
    return Object.keys(sandboxes).map((name, at) => ({
      what: `a turn with ${name}`,
      measured: `${(times[at] - off).toFixed(1)} ms more than without the sandbox ` +
        `(${times[at].toFixed(1)} ms against ${off.toFixed(1)} ms)`,
    }));
  } finally {
    await Promise.all([scene.dispose(), withLandlock.dispose()]);
  }
}
