import { join } from "node:path";
import { runTurn } from "../../../lib/agents/run_turn.ts";

/** Runs one turn in the scene's repository, without the engine. `seen(type)` gives the activities of that type. */
export async function takeTurn(scene, agent, request = {}) {
  const activities = [];
  const transcript = join(scene.dir, `transcript-${crypto.randomUUID()}`);
  const result = await runTurn({
    agent: { name: "default", kind: "command", args: [], ...agent, env: { ...scene.env, ...agent.env } },
    peers: [],
    prompt: "Write hello.txt.",
    workspace: scene.repo,
    session: null,
    env: {},
    transcript,
    scratch: join(scene.dir, "scratch"),
    privateHistory: false,
    sandbox: null,
    records: join(scene.dir, "records"),
    timeoutMs: 120_000,
    idleMs: 120_000,
    signal: new AbortController().signal,
    onActivity: (activity) => activities.push(activity),
    ...request,
  });
  const seen = (type) => activities.filter((activity) => activity.type === type);
  return { ...result, activities, seen, transcript: () => scene.read(transcript, "/") };
}
