import assert from "node:assert/strict";
import { mkdirSync, symlinkSync } from "node:fs";
import { join } from "node:path";
import { ModelServer } from "../support/model_server.ts";
import { filesHolding, scenario } from "../support/scene.ts";
import { KEY, PROGRAMS } from "./programs.ts";

export const GOAL = "the payments service";
export const RIGHT = "# Scope\n\nThe payments API.\n\n# Attacker model\n\n- A customer with a stolen card.\n";
export const WRONG = RIGHT.replace(/^#/gm, "##");

const THREAT_MODEL = [{
  id: "model",
  name: "Threat model",
  prompt: "Write a threat model for: {{goal}}",
  artifacts: [{ path: "threats.md", headings: ["# Scope", "# Attacker model"] }],
}];

/** The model writes the artifact with the agent's own tool. */
export const write = (content) => ({ write: "threats.md", content });
/** The model mends the headings through the shell: some agents' tools refuse to replace a file. */
export const MEND = { shell: "sed -i.old 's/^##/#/' threats.md && rm threats.md.old" };

/**
 * A test with the real program of `kind` on the scene's PATH, and a model server for it. `body` gets the scene, the server,
 * and `configure`, which commits a gatehouse.yaml whose agent has the four settings that a local server needs.
 */
export function realScenario(kind, name, body) {
  scenario(`${kind}: ${name}`, async (scene) => {
    scene.allow("node", "rg");
    symlinkSync(PROGRAMS[kind], join(scene.bin, kind));
    mkdirSync(scene.env.TMPDIR = join(scene.dir, "tmp"));
    scene.env.MODEL_KEY = KEY;
    const model = await ModelServer.start([{ text: "Nothing is scripted." }]);
    Object.assign(scene.env, { HTTPS_PROXY: new URL(model.url).origin, NO_PROXY: "127.0.0.1" });
    const agent = { kind, model: "scripted", base_url: model.url, api_key_env: "MODEL_KEY" };
    const configure = (more = {}) => {
      const config = { agents: { default: agent }, workspace: { sandbox: "required" }, phases: THREAT_MODEL, ...more };
      scene.commit({ "gatehouse.yaml": JSON.stringify(config) });
    };
    try {
      await body({ scene, model, agent, configure });
      assert.deepEqual(model.tunnels, [], "the agent tried to reach another host");
    } finally {
      await model.close();
    }
  });
}

/** Fails if the key is in `output`, or in the run's state, journal or transcripts. */
export async function assertKeyUnseen(scene, output) {
  assert(!output.includes(KEY), output);
  assert.deepEqual(filesHolding((await scene.state()).run_dir, KEY), []);
}
