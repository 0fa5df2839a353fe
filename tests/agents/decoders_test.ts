import assert from "node:assert/strict";
import { scenario } from "../support/scene.ts";
import { TOKENS } from "../support/wire_formats.ts";
import { KINDS, recording, replaying } from "./support/recordings.ts";
import { takeTurn } from "./support/take_turn.ts";

const KEY = "dummy-key-7f3a9c1e5b";
const SETTINGS = { base_url: "http://127.0.0.1:1/v1", api_key_env: "MODEL_KEY", env: { MODEL_KEY: KEY } };

function play(scene, kind, text, request) {
  return takeTurn(scene, { ...replaying(scene, kind, text), ...SETTINGS }, request);
}

function tokens(turn) {
  const total = (field) => turn.seen("usage").reduce((sum, usage) => sum + usage[field], 0);
  return [total("input_tokens"), total("output_tokens")];
}

/** What must hold for each recording, whichever agent made it. */
const EXPECTED = {
  clean(turn) {
    assert.deepEqual(turn.ending, { kind: "finished", confirmed: true });
    assert.equal(turn.seen("session").length, 1);
    assert.deepEqual(turn.seen("file"), [{ type: "file", path: "hello.txt" }]);
    assert.match(turn.seen("tool").at(-1).detail, /echo checked/);
    assert.match(turn.lastWords, /A 429 means rate limit/);
    assert.deepEqual(tokens(turn), [3 * TOKENS.input, 3 * TOKENS.output]);
    assert(turn.seen("usage").every(({ cost_usd }) => cost_usd === null), "a local model's cost is unknown, not 0");
  },
  length: ({ ending }) => assert.deepEqual(ending, { kind: "cutoff", cause: "length" }),
  dropped: ({ ending }) => assert.match(ending.cause, /^dropped stream/),
  no_finish_reason: ({ ending }) => assert.match(ending.cause, /^(no finish reason|dropped stream)/),
  bad_key(turn) {
    assert.match(turn.ending.message, /could not sign in[^]*Check the key in MODEL_KEY/);
    assert(!(JSON.stringify(turn) + turn.transcript()).includes(KEY));
  },
  failed_command(turn, kind) {
    const exits = turn.seen("exit").map(({ detail, code }) => [/exit 3/.test(detail), code]);
    assert.deepEqual(exits, kind === "gemini" ? [] : [[true, 3]], "Gemini does not tell");
    assert.equal(turn.seen("tool").length, 1);
  },
  overloaded: ({ ending }) => assert.deepEqual([ending.kind, Boolean(ending.cause)], ["rate-limit", true]),
  rate_limit: ({ ending }) => assert.equal(ending.kind, "rate-limit"),
  unknown_model: ({ ending }) => assert.match(ending.message, /cannot find its model/),
  overflow: ({ ending }) => assert.match(ending.message, /first request .* overflows[^]*Set the agent's `context`/),
  lost_session: ({ ending }) => assert.deepEqual(ending, { kind: "cutoff", cause: "lost session", sessionGone: true }),
  write_outside: (turn) => assert.deepEqual(turn.seen("file"), []),
};

/** A rate limit's recording ends where the agent was stopped; replayed, the stand-in gives up there instead. */
const ended = (text) => /^exit /m.test(text) ? text : text + "exit 1\n";

for (const kind of KINDS) {
  scenario(`what ${kind} really printed is read correctly`, async (scene, t) => {
    for (const [name, check] of Object.entries(EXPECTED)) {
      await t.step(name, async () => {
        const session = name === "lost_session" ? { id: "gone" } : null;
        check(await play(scene, kind, ended(recording(kind, name)), { session }), kind);
      });
    }
  });

  scenario(`${kind}: unknown events and lines that are not JSON are kept, and change nothing`, async (scene) => {
    const odd = ['{"type":"from_the_future","data":[1]}', "plain words", '{"type":"result', "[1, 2]", "null"];
    const text = recording(kind, "clean").replace(/^out /gm, odd.map((line) => `out ${line}\n`).join("") + "out ");
    const turn = await play(scene, kind, text);
    assert.deepEqual(turn.ending, { kind: "finished", confirmed: true });
    for (const line of odd) assert(turn.transcript().includes(line + "\n"), line);
  });

  scenario(`${kind}: exit 0 without the last event is a cutoff`, async (scene) => {
    const turn = await play(scene, kind, recording(kind, "clean").replace(/^out .*\n(?=exit)/m, ""));
    assert.deepEqual(turn.ending, { kind: "cutoff", cause: "no finish reason" });
  });
}

scenario("refused tools are named", async (scene) => {
  for (const [kind, tool] of [["opencode", "write"], ["claude", "Write"], ["gemini", "write_file"]]) {
    assert.deepEqual((await play(scene, kind, recording(kind, "write_outside"))).refused, [tool]);
  }
});

scenario("without its side file, Copilot's or Gemini's success is not confirmed", async (scene) => {
  for (const kind of ["copilot", "gemini"]) {
    const turn = await play(scene, kind, recording(kind, "length").replace(/^side .*\n/gm, ""));
    assert.deepEqual(turn.ending, { kind: "finished", confirmed: false });
  }
});

scenario(
  "Gemini gets the person's settings and hooks beside Gatehouse's, and theirs stay as they are",
  async (scene) => {
    const theirs = '// mine\n{ "proxy": "http://a//b", "hooks": { "AfterModel": [{ "hooks": [] }] } }';
    scene.write({ ".gemini/settings.json": theirs, ".gemini/GEMINI.md": "Be brief." }, scene.home);
    await play(scene, "gemini", recording("gemini", "clean"));
    const given = JSON.parse(scene.read("scratch/gemini/.gemini/settings.json", scene.dir));
    assert.deepEqual([given.proxy, given.hooks.AfterModel.length], ["http://a//b", 2]);
    assert.equal(scene.read("scratch/gemini/.gemini/GEMINI.md", scene.dir), "Be brief.");
    assert.equal(scene.read(".gemini/settings.json", scene.home), theirs);
  },
);

scenario("a session's total is counted once", async (scene) => {
  const first = await play(scene, "codex", recording("codex", "clean"));
  const counted = { input_tokens: 250, output_tokens: 50, cost_usd: null };
  const session = { id: first.seen("session")[0].id, counted };
  assert.deepEqual(tokens(await play(scene, "codex", recording("codex", "clean"), { session })), [50, 10]);
});

scenario("Claude Code's cost counts only where its prices apply, and only what is new", async (scene) => {
  const text = recording("claude", "clean").replace(/"total_cost_usd":[\d.e-]+/, '"total_cost_usd":0.75');
  const id = /"session_id":"(.*?)"/.exec(text)[1];
  const session = { id, counted: { input_tokens: 0, output_tokens: 0, cost_usd: 0.5 } };
  const turn = await takeTurn(scene, replaying(scene, "claude", text), { session });
  assert.deepEqual(turn.seen("usage").map(({ cost_usd }) => cost_usd).filter((cost) => cost !== null), [0.25]);
});

scenario("Codex silently starting another thread is a lost session", async (scene) => {
  const turn = await play(scene, "codex", recording("codex", "clean"), { session: { id: "another" } });
  assert.equal(turn.ending.sessionGone, true);
});

scenario("an agent that would ask again for ever is stopped after five unfinished replies", async (scene) => {
  const text = recording("opencode", "no_finish_reason").replace(/^exit .*\n/m, "");
  const { ending } = await play(scene, "opencode", text);
  assert.deepEqual(ending, { kind: "cutoff", cause: "no finish reason, five times in a row" });
});
