import { join } from "node:path";

/** What every scripted agent starts with: it records its turn and prompt, reports a session, and gets some verbs. */
const PRELUDE = `
step=$GATEHOUSE_STEP reason=$GATEHOUSE_REASON turn=$GATEHOUSE_TURN
cat > "$OUT/prompt-$step-$turn"
echo "$step $reason \${GATEHOUSE_SESSION:--}" >> "$OUT/turns"
echo "{\\"type\\":\\"session\\",\\"id\\":\\"\${GATEHOUSE_SESSION:-$step-$turn}\\"}"
put() { mkdir -p "$(dirname "$1")"; printf '%b' "$2" > "$1"; }
good() { put "\${1:-$step.md}" "# Scope\\n\\nTurn $turn of $step.\\n\\n# Risks\\n\\n- one\\n- two\\n"; }
wrong() { put "\${1:-$step.md}" "## Scope\\n\\nTurn $turn of $step.\\n\\n## Risks\\n\\n- one\\n"; }
finish() { echo "{\\"type\\":\\"finish\\",\\"reason\\":\\"$1\\"$2}"; }
cutoff() { finish length; }
spend() { echo "{\\"type\\":\\"usage\\",\\"input_tokens\\":$1,\\"output_tokens\\":0$2}"; }
hang() { touch "$OUT/hanging"; sleep 600; }
`;

/** A step that must write `ID.md` with two H1 sections. */
export function documentStep(id, fields = {}) {
  const artifacts = [{ path: `${id}.md`, headings: ["# Scope", "# Risks"] }];
  return { id, prompt: `Write ${id} for: {{goal}}`, artifacts, ...fields };
}

/** An agent of kind `command` that runs `script`. It lives outside the repository, so a test may replace it. */
export function agent(scene, script, name = "agent") {
  scene.write({ [`${name}.sh`]: PRELUDE + script }, scene.dir);
  return { kind: "command", command: ["sh", join(scene.dir, `${name}.sh`)] };
}

/** Commits a configuration whose default agent runs `script`. Without a pipeline, it has the one phase "doc". */
export function given(scene, script, { agents, ...config } = {}) {
  const phases = config.pipeline ? {} : { phases: [documentStep("doc")] };
  const whole = { agents: { default: agent(scene, script), ...agents }, ...phases, ...config };
  scene.commit({ "gatehouse.yaml": JSON.stringify(whole, null, 2) });
}

/** Changes the configuration in the checkout, as a person would before resuming. */
export function reconfigure(scene, changes) {
  scene.write({ "gatehouse.yaml": JSON.stringify({ ...JSON.parse(scene.read("gatehouse.yaml")), ...changes }) });
}

/** The turns taken so far, each as "step reason session". */
export function turns(scene) {
  return scene.exists("turns", scene.out) ? scene.read("turns", scene.out).trim().split("\n") : [];
}

/** The prompt of a step's turn. */
export function promptOf(scene, step, turn) {
  return scene.read(`prompt-${step}-${turn}`, scene.out);
}

/** The rows and notes of the panel that a run waits at, as one text. */
export function panelText({ waiting: { panel } }) {
  return [...panel.rows.map(({ label, value }) => `${label}: ${value}`), ...panel.notes].join("\n");
}
