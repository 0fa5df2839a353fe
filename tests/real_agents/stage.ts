import assert from "node:assert/strict";
import { mkdirSync, symlinkSync } from "node:fs";
import { join } from "node:path";
import { ModelServer, WINDOW } from "../support/model_server.ts";
import { filesHolding, scenario } from "../support/scene.ts";
import { GEMINI_SETTINGS, KEY, OVER_ACP, PROGRAMS } from "./programs.ts";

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
/** The model fixes the headings through the shell: some agents' tools refuse to replace a file. */
export const MEND = { shell: "sed -i.old 's/^##/#/' threats.md && rm threats.md.old" };

/**
 * A test with a real program on the scene's PATH, and a model server for it. `subject` is a kind, such as "gemini", or
 * "gemini over acp". `body` gets the scene, the server, the `agent` with the settings that a local server needs,
 * `agentWith` to vary those, and `configure`, which commits a gatehouse.yaml.
 */
export function realScenario(subject, name, body) {
  const [kind, acp] = [subject.split(" ")[0], subject.endsWith(" over acp")];
  scenario(`${subject}: ${name}`, async (scene) => {
    scene.allow("node", "rg");
    symlinkSync(PROGRAMS[kind], join(scene.bin, kind));
    mkdirSync(scene.env.TMPDIR = join(scene.dir, "tmp"));
    scene.env.MODEL_KEY = KEY;
    scene.configureUser({ workspace: {} });
    const model = await ModelServer.start([{ text: "Nothing is scripted." }]);
    Object.assign(scene.env, { HTTPS_PROXY: new URL(model.url).origin, NO_PROXY: "127.0.0.1" });
    const agentWith = (changes) => {
      const settings = {
        model: "scripted",
        base_url: model.url,
        api_key_env: "MODEL_KEY",
        context: WINDOW,
        ...changes,
      };
      return acp ? { kind: "acp", ...settings, ...OVER_ACP[kind](settings) } : { kind, ...settings };
    };
    const agent = agentWith({});
    if (acp && kind === "gemini") {
      scene.write({ ".gemini/settings.json": JSON.stringify(GEMINI_SETTINGS) }, scene.home);
      scene.env.GEMINI_API_KEY = KEY;
    }
    const configure = (more = {}) => {
      const config = { agents: { default: agent }, phases: THREAT_MODEL, ...more };
      scene.commit({ "gatehouse.yaml": JSON.stringify(config) });
    };
    try {
      await body({ scene, model, agent, agentWith, configure, subject, acp });
      assert.deepEqual(model.tunnels, [], "the agent tried to reach another host");
      if (scene.exists(scene.env.GATEHOUSE_HOME, "/")) assert.deepEqual(scene.filesHolding("The sandbox refused"), []);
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
