import assert from "node:assert/strict";
import { readdirSync, rmSync } from "node:fs";
import { dirname, join } from "node:path";
import { Sleeper, turnsOf as turnsInJournal } from "../agents/support/traces.ts";
import { inOrder, outputLimit, OVERFLOW, WINDOW } from "../support/model_server.ts";
import { filesHolding, until } from "../support/scene.ts";
import { panelText } from "../support/scripted.ts";
import { TOKENS } from "../support/wire_formats.ts";
import { KEY } from "./programs.ts";
import { assertKeyUnseen, GOAL, MEND, realScenario, RIGHT, write, WRONG } from "./stage.ts";

const RUN = ["run", GOAL];
const DONE = { text: "Done." };
/** Words that reach a later request only as part of the session's history. */
const REMARK = "Noted-for-the-history";

/** Over ACP, opencode gives only its last request's tokens, and says nothing of its retries. */
const TELLS_LESS = "opencode over acp";

/** How the run's turns went. That a finish is unconfirmed is checked once, in the clean turn. */
async function turnsOf(scene) {
  return (await turnsInJournal(scene)).map((turn) => turn.replace(" (unconfirmed)", ""));
}

/** The file is written, the reply then ends as `end` says, and the step is salvaged in that one turn. */
function salvaged(end, cause, limits = {}) {
  return async ({ scene, model, configure, acp }) => {
    configure({ limits });
    model.play([write(RIGHT), { text: "I will now", end }]);
    const { output } = await scene.exits(3, RUN);
    // Over ACP, both programs call a reply that was cut by length a finish.
    if (acp && end === "length") return assert.match(output, /Medium.*not be confirmed/);
    assert.match((await turnsOf(scene)).join("\n"), new RegExp(`^start: cutoff \\(${cause}.*\\)$`), output);
    assert.match(output, /Medium.*salvaged/);
  };
}

/** Every request for the first agent's model fails in this way. */
function movesToFallback(failure) {
  return async ({ scene, model, agent, agentWith, configure, subject }) => {
    configure({ agents: { default: { ...agent, fallback: "spare" }, spare: agentWith({ model: "org/spare" }) } });
    const spare = inOrder([write(RIGHT), DONE]);
    // Over ACP, nothing is heard until the program gives up, so opencode is told to use up its retries at once.
    const refusal = subject === TELLS_LESS ? { ...failure, retryAfter: "0" } : failure;
    model.play(({ url, body }) => (body.model ?? url).includes("org/spare") ? spare() : refusal);
    await scene.exits(3, RUN);
    assert.deepEqual((await turnsOf(scene)).map((turn) => turn.split(" ")[1]), ["rate-limit", "finished"]);
    assert.equal((await scene.state()).usage.retries, 0);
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

/** Whether a request is an agent's own, for a summary of the conversation so far. */
function asksForSummary({ body }) {
  const messages = (body.messages ?? body.input ?? body.contents).filter(({ role }) => role !== "system");
  const last = JSON.stringify(messages.at(-1));
  return !body.tools?.length || (/summar/i.test(last) && !last.includes(GOAL) && !last.includes(REMARK));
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
  async "a clean turn, within the server's window"({ scene, model, configure, subject, acp }) {
    configure();
    model.play([write(RIGHT), { shell: 'echo "$MODEL_KEY"' }, { text: "Done. It may answer 429 on a rate limit." }]);
    const { output } = await scene.exits(3, RUN);
    assert.deepEqual(await turnsInJournal(scene), [acp ? "start: finished (unconfirmed)" : "start: finished"]);
    assert.match(output, acp ? /Medium/ : /High/);
    assert.deepEqual(model.overflows, []);
    if (!acp && subject !== "codex") assert.equal(outputLimit(model.requests[0].body), WINDOW / 4);
    const { sandboxed, usage, worktree_path } = await scene.state();
    assert(sandboxed);
    assert.equal(scene.read("threats.md", worktree_path), RIGHT);
    assert.equal(scene.git("diff", "--name-only", "main", (await scene.state()).head), "threats.md");
    const replies = subject === TELLS_LESS ? 1 : 3;
    assert.deepEqual([usage.input_tokens, usage.output_tokens, usage.cost_usd], [
      replies * TOKENS.input,
      replies * TOKENS.output,
      null,
    ]);
    assert(model.requests.every(({ headers }) => JSON.stringify(headers).includes(KEY)));
    await assertKeyUnseen(scene, output);
  },

  async "under Landlock it keeps its session, and cannot write the home folder"({ scene, model, configure }) {
    scene.withoutBubblewrap();
    configure();
    model.play([write(WRONG), { shell: "echo litter > ~/litter" }, { text: REMARK }, MEND, DONE]);
    await scene.exits(3, RUN);
    assert.deepEqual(await turnsOf(scene), ["start: finished", "repair: finished"]);
    assert.match(model.requests[2].text, /litter: Permission denied|denied: .*litter/);
    assert(model.requests[3].text.includes(REMARK));
    assert(!scene.exists("litter", scene.home));
  },

  "written, then cut by length": salvaged("length", "length"),
  "written, then dropped": salvaged("drop", "dropped stream"),
  // The limit is also the time that the program has to start.
  "written, then a stall": salvaged("stall", "silence", { idle: "30s" }),

  async "nothing written and cut off: one retry, then failure"({ scene, model, configure, acp }) {
    configure();
    model.play([{ text: "Let me think about", end: "length" }]);
    const { output } = await scene.exits(1, RUN);
    const turns = await turnsOf(scene);
    if (acp) assert.deepEqual(turns.slice(0, 2), ["start: finished", "repair: finished"]);
    else assert.deepEqual(turns, ["start: cutoff (length)", "retry: cutoff (length)"]);
    assert.match(output, /Let me think about/);
  },

  async "wrong headings are repaired with the history and the effort carried"(
    { scene, model, agent, configure, subject },
  ) {
    configure({ agents: { default: { ...agent, effort: "low" } } });
    model.play([write(WRONG), { text: REMARK }, MEND, DONE]);
    await scene.exits(3, RUN);
    assert.deepEqual(await turnsOf(scene), ["start: finished", "repair: finished"]);
    assert(model.requests[2].text.includes(REMARK));
    // Over ACP, Gemini offers no choice of effort.
    if (subject !== "gemini over acp") assert.match(model.requests[2].text, /(effort|thinkingLevel)":"low"/i);
    const replies = subject === TELLS_LESS ? 2 : 4;
    assert.equal((await scene.state()).usage.input_tokens, replies * TOKENS.input, "each reply is counted once");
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

  async "a refusal in unknown words fails at once, with those words"({ scene, model, configure, subject }) {
    configure();
    model.play([{ status: 400, message: "This tenant is frozen until Tuesday" }]);
    const { output } = await scene.exits(1, RUN);
    // Over ACP, opencode gives no status, and reports a refusal just as it does a dropped stream.
    if (subject === "opencode over acp") return assert.match(output, /provider error[^]*frozen until Tuesday/);
    assert.deepEqual(await turnsOf(scene), ["start: fatal"], output);
    assert.match((await scene.state()).failure.message, /frozen until Tuesday/);
  },

  async "an untrusted certificate is named, and the fix that is given works"({ scene, model, agentWith, configure }) {
    const { url: base_url, authority } = await model.withTls(scene.out);
    configure({ agents: { default: agentWith({ base_url }) }, limits: { retries: 0 } });
    model.play([write(RIGHT), DONE]);
    const { output } = await scene.exits(1, RUN);
    const [, variable] = /certificate[^]*set (\w+) in/.exec((await scene.state()).failure.message) ??
      assert.fail(output);
    const agent = agentWith({ base_url });
    const workspace = { share: [authority] };
    configure({ agents: { default: { ...agent, env: { ...agent.env, [variable]: authority } } }, workspace });
    await scene.exits(3, ["resume"]);
  },

  "429 for an hour moves to the fallback, and spends no retry": movesToFallback({ status: 429, retryAfter: 3600 }),
  "a model that is still loading moves to the fallback": movesToFallback({ status: 503, message: "Loading model" }),

  async "a server that is down is not waited for"({ scene, model, configure }) {
    configure({ limits: { retries: 0, wait: "1s" } });
    await model.close();
    await scene.exits(1, RUN);
    assert.match((await turnsOf(scene)).join("\n"), /^start: cutoff \((no connection|dropped stream).*$/);
  },

  async "a slow command is not silence, and its failure is told"({ scene, model, configure, subject }) {
    // The limit is also the time that the program has to start. Codex and Copilot leave a command after 30 seconds.
    const idle = /^(opencode|gemini)/.test(subject) ? 50 : 20;
    configure({ limits: { idle } });
    model.play([{ shell: `sleep ${idle + 3}; exit 7` }, write(RIGHT), DONE]);
    await scene.exits(3, RUN);
    assert.deepEqual(await turnsOf(scene), ["start: finished"]);
    const codes = (await scene.events()).filter(({ type }) => type === "exit").map(({ code }) => code);
    assert.deepEqual(codes, subject.startsWith("gemini") ? [] : [7]);
  },

  "a stop during a shell command leaves no process": stoppedInShell("auto"),
  "a stop during a shell command leaves no process, under strict": stoppedInShell("strict"),
  "a stop during a shell command leaves no process, without the sandbox": stoppedInShell("off"),

  async "steering ends a command and continues the session, and a question is answered in it"(
    { scene, model, configure },
  ) {
    const sleeper = new Sleeper();
    configure();
    model.play([{ shell: `echo ${REMARK}` }, { shell: sleeper.command }]);
    const run = scene.start(RUN);
    await until(() => sleeper.count() === 1, run.output, 120_000);
    model.play([write(RIGHT), DONE]);
    await scene.exits(0, ["steer", "mind the insiders"]);
    assert.equal((await run.done).code, 3);
    assert.deepEqual(await turnsOf(scene), ["start: interrupted", "steer: finished"]);
    assert.equal(sleeper.count(), 0);
    const { text } = model.requests.at(-1);
    assert(text.includes("mind the insiders") && text.includes(REMARK));

    model.play([{ text: "Because cards get stolen." }]);
    assert.equal((await scene.exits(0, ["ask", "why this attacker?"])).stdout.trim(), "Because cards get stolen.");
    assert(model.requests.at(-1).text.includes("mind the insiders"));
  },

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

  async "a long session goes on within the window"({ scene, model, configure, subject }) {
    configure();
    model.countsTokens = true;
    const output = (index) => ({ shell: `seq ${index + 1}00000 ${index + 1}00900` });
    // Over ACP, Gemini keeps no room for a reply, so the window takes longer to fill.
    // Without ACP, what is left after the first session must fit into a second.
    const length = { "gemini over acp": 17, "gemini": 9 }[subject] ?? 12;
    const work = inOrder([...Array.from({ length }, (_, index) => output(index)), write(RIGHT), DONE]);
    model.play((request) => asksForSummary(request) ? { text: `<summary>${REMARK}</summary>` } : work());
    await scene.exits(3, RUN);
    // Gemini cannot summarize in the middle of a turn, so it goes on in a new session.
    const summarizes = !subject.startsWith("gemini");
    const turns = summarizes ? ["start: finished"] : ["start: cutoff (context overflow)", "retry: finished"];
    assert.deepEqual(await turnsOf(scene), turns, `sizes: ${model.requests.map(({ text }) => text.length)}`);
    assert.equal(model.requests.at(-1).text.includes(REMARK), summarizes);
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

  async "a sealer's history is carried, and kept in the vault"({ scene, model, configure, acp }) {
    configure({ phases: [{ id: "seal", uses: "seal" }, { id: "build", uses: "build" }] });
    const suite = "command: sh sealed.sh\ntests: [greets]\ninterface: greet.sh prints hello\n";
    const test =
      `# ${REMARK}\nif [ "$(sh greet.sh)" = hello ]; then echo 'ok - greets'; else echo 'not ok - greets'; fi\n`;
    model.play([{ write: "sealed.sh", content: test }, DONE, { write: "suite.yaml", content: suite }, DONE]);
    await scene.exits(3, RUN);
    assert.deepEqual(await turnsOf(scene), ["start: finished", "repair: finished"]);
    assert(model.requests[2].text.includes(REMARK));
    const { run_dir, waiting } = await scene.state();
    // ACP has no say in where a program saves its sessions, and the run says so.
    assert.equal(/saves its session outside the vault/.test(panelText({ waiting })), acp);
    if (acp) return;
    const holders = filesHolding(scene.dir, REMARK);
    assert(holders.length > 0);
    assert.deepEqual(holders.filter((path) => !path.startsWith(join(run_dir, "vault/"))), []);
  },

  async "doctor's probe reaches a server that wants no key, and sends it none"(
    { scene, model, agentWith, configure, acp },
  ) {
    configure({ agents: { default: agentWith({ api_key_env: undefined }) } });
    const theirs = "OPENAI_API_KEY CODEX_API_KEY ANTHROPIC_API_KEY ANTHROPIC_AUTH_TOKEN GEMINI_API_KEY GOOGLE_API_KEY";
    for (const name of [...theirs.split(" "), "COPILOT_PROVIDER_API_KEY"]) scene.env[name] = KEY;
    const { stdout } = await scene.exits(0, ["doctor", "--probe"]);
    assert.match(stdout, /^ok +agent default [^]*^ok +probe default/m);
    if (!acp) assert.match(stdout, /agent default .*version \d/);
    assert.equal(model.requests.length, 1);
    assert(!JSON.stringify(model.requests).includes(KEY));
  },
};

/** Registers the table for one agent. Each agent has a file of its own, so that they run side by side. */
export function testAgent(subject) {
  for (const [name, body] of Object.entries(SCENARIOS)) realScenario(subject, name, body);
}
