import { join } from "node:path";

/** Writes its step's note from what it is asked. While `$OUT/hold` exists, it waits. */
const AGENT = `#!/bin/sh
cat > "$OUT/prompt-$GATEHOUSE_STEP"
echo "working on $GATEHOUSE_STEP"
while [ -e "$OUT/hold" ]; do sleep 0.05; done
printf '# Note\\n\\nWritten on turn %s.\\n' "$GATEHOUSE_TURN" > "$GATEHOUSE_STEP.md"
`;

/** Gives the scene a pipeline of two phases, One and Two, each of which writes a note and pauses. */
export function smallPipeline(scene) {
  scene.write({ "agent.sh": AGENT }, scene.out);
  const phase = (id, name) => ({
    id,
    name,
    prompt: "{{goal}}",
    artifacts: [{ path: `${id}.md`, headings: ["# Note"] }],
  });
  const agents = { default: { kind: "command", command: ["sh", join(scene.out, "agent.sh")] } };
  scene.commit({ "gatehouse.yaml": JSON.stringify({ agents, phases: [phase("one", "One"), phase("two", "Two")] }) });
}
