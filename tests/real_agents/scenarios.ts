import assert from "node:assert/strict";
import { readdirSync, rmSync } from "node:fs";
import { dirname, join } from "node:path";
import { Sleeper, turnsOf } from "../agents/support/traces.ts";
import { inOrder, OVERFLOW } from "../support/model_server.ts";
import { filesHolding, until } from "../support/scene.ts";
import { TOKENS } from "../support/wire_formats.ts";
import { KEY } from "./programs.ts";
import { assertKeyUnseen, GOAL, MEND, realScenario, RIGHT, write, WRONG } from "./stage.ts";

const RUN = ["run", GOAL];
const DONE = { text: "Done." };
/** Words that reach a later request only as part of the session's history. */
const REMARK = "Noted-for-the-history";

/** The file is written, the reply then ends as `end` says, and the step is salvaged in that one turn. */
function salvaged(end, cause, limits = {}) {
  return async ({ scene, model, configure }) => {
    configure({ limits });
    model.play([write(RIGHT), { text: "I will now", end }]);
    const { output } = await scene.exits(3, RUN);
    assert.match((await turnsOf(scene)).join("\n"), new RegExp(`^start: cutoff \\(${cause}.*\\)$`));
    assert.match(output, /Medium.*salvaged/);
  };
}

function stoppedInShell(sandbox) {
  return async ({ scene, model, configure }) => {
    const sleeper = new Sleeper();
    configure({ workspace: { sandbox } });
    model.play([{ shell: `setsid ${sleeper.command} >/dev/null 2>&1 & sh -c '${sleeper.command}'` }]);
    const run = scene.start(RUN);
    await until(() => sleeper.count() === 2, run.output, 120_000);
    await scene.exits(0, ["stop"]);
    assert.equal((await run.done).code, 130);
    assert.equal(sleeper.count(), 0);
    assert.deepEqual(processesOf(scene), []);

    model.play([write(RIGHT), DONE]);
    await scene.exits(3, ["resume"]);
  };
}

/** The processes that have the scene's HOME. */
function processesOf(scene) {
  return readdirSync("/proc").filter((pid) => {
    try {
      return scene.read(`${pid}/environ`, "/proc").includes(`HOME=${scene.home}\0`);
    } catch {
      return false;
    }
  });
}

/** The one table that every agent must pass. */
const SCENARIOS = {
  async "a clean turn, from four lines of configuration"({ scene, model, configure }) {
    configure();
    model.play([write(RIGHT), { shell: 'echo "$MODEL_KEY"' }, { text: "Done. It may answer 429 on a rate limit." }]);
    const { output } = await scene.exits(3, RUN);
    assert.deepEqual(await turnsOf(scene), ["start: finished"]);
    assert.match(output, /High/);
    const { sandboxed, usage, worktree_path } = await scene.state();
    assert(sandboxed);
    assert.equal(scene.read("threats.md", worktree_path), RIGHT);
    assert.equal(scene.git("diff", "--name-only", "main", (await scene.state()).head), "threats.md");
    assert.deepEqual([usage.input_tokens, usage.output_tokens, usage.cost_usd], [
      3 * TOKENS.input,
      3 * TOKENS.output,
      null,
    ]);
    assert(model.requests.every(({ headers }) => JSON.stringify(headers).includes(KEY)));
    await assertKeyUnseen(scene, output);
  },

  "written, then cut by length": salvaged("length", "length"),
  "written, then dropped": salvaged("drop", "dropped stream"),
  // The limit is also the time that the program has to start.
  "written, then a stall": salvaged("stall", "silence", { idle: "30s" }),

  async "nothing written and cut off: one retry, then failure"({ scene, model, configure }) {
    configure();
    model.play([{ text: "Let me think about", end: "length" }]);
    const { output } = await scene.exits(1, RUN);
    assert.deepEqual(await turnsOf(scene), ["start: cutoff (length)", "retry: cutoff (length)"]);
    assert.match(output, /Let me think about/);
  },

  async "wrong headings are repaired with the history and the effort carried"({ scene, model, agent, configure }) {
    configure({ agents: { default: { ...agent, effort: "low" } } });
    model.play([write(WRONG), { text: REMARK }, MEND, DONE]);
    await scene.exits(3, RUN);
    assert.deepEqual(await turnsOf(scene), ["start: finished", "repair: finished"]);
    assert(model.requests[2].text.includes(REMARK));
    assert.match(model.requests[2].text, /(effort|thinkingLevel)":"low"/i);
    assert.equal((await scene.state()).usage.input_tokens, 4 * TOKENS.input, "each reply is counted once");
  },

  async "401 fails at once, and says which key to check"({ scene, model, configure }) {
    configure();
    model.play([{ status: 401, message: `Incorrect API key provided: ${KEY}` }]);
    const { output } = await scene.exits(1, RUN);
    assert.deepEqual(await turnsOf(scene), ["start: fatal"]);
    assert(model.requests.length <= 3, `${model.requests.length} requests`);
    assert.match(output, /Check the key in MODEL_KEY/);
    await assertKeyUnseen(scene, output);
  },

  async "429 for an hour moves to the fallback, and spends no retry"({ scene, model, agent, configure }) {
    configure({ agents: { default: { ...agent, fallback: "spare" }, spare: { ...agent, model: "org/spare" } } });
    const spare = inOrder([write(RIGHT), DONE]);
    model.play(({ url, body }) =>
      (body.model ?? url).includes("org/spare") ? spare() : { status: 429, retryAfter: 3600 }
    );
    await scene.exits(3, RUN);
    assert.deepEqual((await turnsOf(scene)).map((turn) => turn.split(" ")[1]), ["rate-limit", "finished"]);
    assert.equal((await scene.state()).usage.retries, 0);
  },

  "a stop during a shell command leaves no process": stoppedInShell("required"),
  "a stop during a shell command leaves no process, without the sandbox": stoppedInShell("off"),

  async "a lost session continues in a new one"({ scene, model, configure }) {
    configure();
    model.play([write(RIGHT), { text: REMARK }, { shell: "echo '- An insider.' >> threats.md" }, DONE]);
    await scene.exits(3, RUN);
    const { worktree_path } = await scene.state();
    for (const path of [scene.home, dirname(worktree_path)].flatMap((folder) => filesHolding(folder, REMARK))) {
      rmSync(dirname(path), { recursive: true, force: true });
    }
    await scene.exits(3, ["modify", "consider insiders"]);
    assert.match(
      (await turnsOf(scene)).join("\n"),
      /^start: finished\nmodify: cutoff \(lost session\)\n\w+: finished$/,
    );
    const { text } = model.requests[2];
    assert(text.includes(GOAL) && text.includes("consider insiders") && !text.includes(REMARK));
    assert.match(scene.read("threats.md", worktree_path), /An insider/);
  },

  async "an overflowed context continues in a new session"({ scene, model, configure }) {
    configure();
    const replies = inOrder([write(WRONG), { text: REMARK }, MEND, DONE]);
    // The whole of the second turn is refused, summaries too, so that the agent cannot recover by itself.
    model.play(async () => (await scene.state()).usage.turns === 2 ? OVERFLOW : replies());
    await scene.exits(3, RUN);
    assert.match(
      (await turnsOf(scene)).join("\n"),
      /^start: finished\nrepair: cutoff \(context overflow.*\n\w+: finished$/,
    );
    const { text } = model.requests.at(-1);
    assert(text.includes(GOAL) && text.includes("Attacker model") && !text.includes(REMARK));
  },

  async "a sealer's history is carried, and kept in the vault"({ scene, model, configure }) {
    configure({ phases: [{ id: "seal", uses: "seal" }, { id: "build", uses: "build" }] });
    const suite = "command: sh sealed.sh\ntests: [greets]\ninterface: greet.sh prints hello\n";
    const test =
      `# ${REMARK}\nif [ "$(sh greet.sh)" = hello ]; then echo 'ok - greets'; else echo 'not ok - greets'; fi\n`;
    model.play([{ write: "sealed.sh", content: test }, DONE, { write: "suite.yaml", content: suite }, DONE]);
    await scene.exits(3, RUN);
    assert.deepEqual(await turnsOf(scene), ["start: finished", "repair: finished"]);
    assert(model.requests[2].text.includes(REMARK));
    const { run_dir, seal } = await scene.state();
    assert.equal(seal.history_exposed, false);
    const holders = filesHolding(scene.dir, REMARK);
    assert(holders.length > 0);
    assert.deepEqual(holders.filter((path) => !path.startsWith(join(run_dir, "vault/"))), []);
  },

  async "doctor's probe reaches a server that wants no key, and sends it none"({ scene, model, agent, configure }) {
    configure({ agents: { default: { ...agent, api_key_env: undefined } } });
    const theirs = "OPENAI_API_KEY CODEX_API_KEY ANTHROPIC_API_KEY ANTHROPIC_AUTH_TOKEN GEMINI_API_KEY GOOGLE_API_KEY";
    for (const name of [...theirs.split(" "), "COPILOT_PROVIDER_API_KEY"]) scene.env[name] = KEY;
    const { stdout } = await scene.exits(0, ["doctor", "--probe"]);
    assert.match(stdout, /^ok +agent default .*version \d.*\nok +probe default/m);
    assert.equal(model.requests.length, 1);
    assert(!JSON.stringify(model.requests).includes(KEY));
  },
};

/** Registers the table for one agent. Each agent has a file of its own, so that they run side by side. */
export function testAgent(kind) {
  for (const [name, body] of Object.entries(SCENARIOS)) realScenario(kind, name, body);
}
