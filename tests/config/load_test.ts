import assert from "node:assert/strict";
import { dirname, join } from "node:path";
import { agentFor } from "../../lib/config/settings.ts";
import { SAVED_FORMS } from "../text/saved_forms.ts";
import { assertRefused, load, stepWith, USER_FILE } from "./support/project.ts";

const firstStep = (files) => load(files).pipeline.phases[0].steps[0];

Deno.test("with no file, the pipeline is Full, the limits are the defaults and the agent is found on PATH", () => {
  const { pipeline, settings, file } = load({ "bin/gemini": "", "bin/codex": "" });
  assert.deepEqual([file, pipeline.name, settings.detected], [null, "full", true]);
  assert.equal(agentFor(settings, "builder").kind, "codex");
  assert.deepEqual(settings.limits, {
    ...{ retries: 1, repairs: 2, hardening: 3, rework: 2, parallel: 2, runs: 1 },
    ...{ timeout: 3_600_000, idle: 600_000, mutation: 60_000, wait: 21_600_000 },
  });
  assert.equal(agentFor(load({}).settings, "builder"), undefined);
});

Deno.test("the built-in pipelines have their phases, and their checkpoints before Delivery", () => {
  const outline = (pipeline) =>
    load({}, { pipeline }).pipeline.phases.map(({ steps, checkpoint }) =>
      steps.map((step) => step.id).join(" ") + (checkpoint ? " |" : "")
    );
  assert.deepEqual(outline("full"), ["prd |", "arch seal |", "build |", "validate |", "harden"]);
  assert.deepEqual(outline("express"), ["seal build", "validate harden"]);
  assert.deepEqual(outline("recon"), ["1a 1b 1c |"]);
});

Deno.test("the project's file lies over the user's: maps merge by key, lists and agents are replaced whole", () => {
  const { settings, pipeline } = load({
    [USER_FILE]: `
      agents: { default: { kind: claude, model: big }, sealer: gemini }
      limits: { retries: 5, repairs: 5 }
      workspace: { copy: [.env, .npmrc], sandbox: off }
      notify: [notify-send, done]
      pipeline: express`,
    "gatehouse.yaml": `
      agents: { default: { kind: codex } }
      limits: { repairs: 0 }
      workspace: { copy: .secrets }`,
  });
  assert.deepEqual(settings.agents.default, { name: "default", kind: "codex", command: ["codex"], args: [], env: {} });
  assert.equal(settings.agents.sealer.kind, "gemini");
  assert.deepEqual([settings.limits.retries, settings.limits.repairs], [5, 0]);
  assert.deepEqual(settings.workspace, { copy: [".secrets"], sandbox: "off" });
  assert.deepEqual([settings.notify, pipeline.name], [["notify-send", "done"], "express"]);
  assert.equal(load({ [USER_FILE]: "pipeline: express", "gatehouse.yaml": stepWith() }).pipeline.name, "custom");
});

Deno.test("flags win over both files", () => {
  const config = `agents: { default: { kind: claude, model: big, effort: high }, local: codex }\n${stepWith()}`;
  const chosen = (flags) => {
    const { kind, model, effort } = load(config, flags).settings.agents.default;
    return [kind, model, effort];
  };
  assert.deepEqual(chosen({ model: "small" }), ["claude", "small", "high"]);
  assert.deepEqual(chosen({ agent: "claude" }), ["claude", "big", "high"]);
  assert.deepEqual(chosen({ agent: "gemini" }), ["gemini", undefined, undefined]);
  assert.deepEqual(chosen({ agent: "local" }), ["codex", undefined, undefined]);
  assert.equal(load(config, { pipeline: "recon" }).pipeline.name, "recon");
  assertRefused([config, /--agent: no agent is named "codx" \(did you mean "codex"\?\)/, { agent: "codx" }]);
});

Deno.test("an agent's command is split into words, and its program is found beside the file", () => {
  const { settings, file } = load(
    `agents: { mine: { kind: command, command: "./my-agent --say 'a b'", env: { N: 1.0 } } }`,
  );
  assert.deepEqual(settings.agents.default.command, [join(dirname(file), "my-agent"), "--say", "a b"]);
  assert.deepEqual(settings.agents.default.env, { N: "1.0" });
  assertRefused(["agents: { a: { kind: command, command: a | b } }", /not run by a shell/]);
});

Deno.test("limits are read as people write them", () => {
  const { limits } =
    load(`limits: { timeout: 1h 30min, idle: 90, wait: 0, tokens: "2,000", cost_usd: $2.50 }`).settings;
  assert.deepEqual([limits.timeout, limits.idle, limits.wait], [5_400_000, 90_000, 0]);
  assert.deepEqual([limits.tokens, limits.cost_usd], [2000, 2.5]);
});

Deno.test("ids, names and commands that look like numbers, dates or booleans stay as written", () => {
  const [phase] = load(`phases:
    - id: 1
      name: 2026-01-02
      checkpoint: no
      steps: [{ id: 1.10, run: true }, { run: "false" }]`).pipeline.phases;
  assert.deepEqual([phase.id, phase.name, phase.checkpoint], ["1", "2026-01-02", false]);
  assert.deepEqual(phase.steps.map(({ id, run }) => [id, run]), [["1.10", "true"], ["1-2", "false"]]);
});

Deno.test("anchors may be kept under keys that start with x-", () => {
  const { contract } = firstStep(
    `x-doc: &doc { headings: "# A", fresh: false }\n${stepWith("artifacts: { <<: *doc, path: ./a.md }")}`,
  );
  assert.deepEqual(contract.artifacts, [
    { path: "a.md", min_count: 1, fresh: false, headings: [{ level: 1, title: "A" }], forbid: [] },
  ]);
});

Deno.test("configuration, pipeline, prompt and schema files give the same pipeline however they are saved", () => {
  const files = {
    "gatehouse.yml": "pipeline: my review/pipeline.yml\n",
    "my review/pipeline.yml": `phases:
  - id: modèle
    prompt_file: le prompt.md
    artifacts:
      - { path: mes notes/plan.yml, schema: plan.json }
`,
    "my review/le prompt.md": "Écrivez:\n\n{{goal}}\n",
    "my review/plan.json": '{\n  "required": ["unités"]\n}\n',
  };
  for (const [form, save] of Object.entries(SAVED_FORMS)) {
    const step = firstStep(Object.fromEntries(Object.entries(files).map(([path, text]) => [path, save(text)])));
    const [{ path, schema }] = step.contract.artifacts;
    const expected = ["modèle", "Écrivez:\n\n{{goal}}\n", "mes notes/plan.yml", { required: ["unités"] }];
    assert.deepEqual([step.id, step.prompt, path, schema], expected, form);
  }
});

Deno.test("a folder with a last slash stands for its files in inputs, writes and metrics", () => {
  const [step] = load(stepWith("inputs: n/", "writes: n/", "metrics: { notes: n/ }")).pipeline.phases[0].steps;
  assert.deepEqual([...step.inputs, ...step.contract.writes, step.metrics[0].path], ["n/**", "n/**", "n/**"]);
});
