import assert from "node:assert/strict";
import { utimesSync } from "node:fs";
import { join } from "node:path";
import { filesHolding, scenario } from "../support/scene.ts";
import { takeTurn } from "./support/take_turn.ts";

const shell = (kind, script, settings) => ({ kind, command: ["sh", "-c", script], ...settings });

scenario("a sealer gets the key of a Claude Console sign-in, which is neither copied nor shown", async (scene) => {
  const key = "console-key-0123456789";
  scene.write({ ".claude.json": JSON.stringify({ primaryApiKey: key }) }, scene.home);
  const keyGiven = async (settings) => {
    const script = 'printf %s "$ANTHROPIC_API_KEY" | tee "$OUT/key"';
    const env = { ANTHROPIC_API_KEY: "", ANTHROPIC_AUTH_TOKEN: "", CLAUDE_CODE_OAUTH_TOKEN: "", CLAUDE_CONFIG_DIR: "" };
    const agent = shell("claude", script, { ...settings, env: { ...env, ...settings.env } });
    assert(!(await takeTurn(scene, agent, { privateHistory: true })).lastWords.includes(key));
    return scene.read("key", scene.out);
  };
  assert.equal(await keyGiven({}), key);
  assert.deepEqual(filesHolding(scene.dir, key).sort(), [join(scene.home, ".claude.json"), join(scene.out, "key")]);
  assert.notEqual(await keyGiven({ base_url: "http://127.0.0.1:1" }), key);
  assert.equal(await keyGiven({ env: { ANTHROPIC_API_KEY: "their-other-key" } }), "their-other-key");
});

scenario("a token that Gemini renews goes back to the person's folder, unless theirs is newer", async (scene) => {
  const renew = (token) =>
    shell("gemini", `cd "$GEMINI_CLI_HOME/.gemini"; printf ${token} > new; mv new oauth_creds.json`);
  const theirs = join(scene.home, ".gemini/oauth_creds.json");
  scene.write({ [theirs]: "first-token" }, "/");
  await takeTurn(scene, renew("second-token"));
  assert.deepEqual(filesHolding(scene.dir, "second-token"), [theirs]);

  const later = new Date(Date.now() + 60_000);
  utimesSync(theirs, later, later);
  await takeTurn(scene, renew("stale-token"));
  assert.deepEqual(filesHolding(scene.dir, "stale-token"), []);
  assert.equal(scene.read(theirs, "/"), "second-token");
});
