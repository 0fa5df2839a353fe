import * as fs from "node:fs";
import { join } from "node:path";

const PROGRAM = `#!/bin/sh
turn=$GATEHOUSE_STEP-$GATEHOUSE_TURN
cat >"$OUT/$turn.prompt"
echo "$turn $GATEHOUSE_REASON \${GATEHOUSE_SESSION:-new}" >>"$OUT/log"
echo "{\\"type\\":\\"session\\",\\"id\\":\\"\${GATEHOUSE_SESSION:-$turn}\\"}"
if [ -d "$OUT/$turn" ]; then cp -R "$OUT/$turn/." .; fi
echo "{\\"type\\":\\"finish\\",\\"reason\\":\\"$(cat "$OUT/$turn.finish" 2>/dev/null || echo length)\\"}"
`;

/** A turn that writes `files` and finishes. */
export const finishes = (files = {}) => ({ files, finish: "stop" });
/** A turn that writes `files` and is cut off, as is every turn that the script leaves out. */
export const isCutOff = (files = {}) => ({ files, finish: "length" });

/**
 * Makes the scene's default agent one that plays `script`, in which "1b-2" is the second turn of step 1b. A session is
 * named after its first turn.
 */
export function copyingAgent(scene, script) {
  scene.write({ agent: PROGRAM }, scene.bin);
  scene.configureUser({ agents: { default: { kind: "command", command: "agent" } } });
  for (const [turn, { files, finish }] of Object.entries(script)) {
    scene.write(files, join(scene.out, turn));
    fs.writeFileSync(join(scene.out, `${turn}.finish`), finish);
  }
  return {
    /** A line for each turn so far: its name, its reason, and the session that it continued or "new". */
    turns: () => scene.exists("log", scene.out) ? scene.read("log", scene.out).trimEnd().split("\n") : [],
    prompt: (turn) => scene.read(`${turn}.prompt`, scene.out),
  };
}
