import { join } from "node:path";

/** Notes each line that it is sent, and then prints the file that is named after its method, with the id filled in. */
const PROGRAM = String.raw`
while read -r line; do
  printf '%s\n' "$line" >>"$OUT/sent"
  method=$(printf %s "$line" | sed -n 's/.*"method":"\(session.\)\{0,1\}\([a-z_]*\)".*/\2/p')
  case $method in
    '') method=answered ;;
    cancel) ;;
    *) id=$(printf %s "$line" | sed 's/.*"id":\([0-9]*\).*/\1/') ;;
  esac
  [ ! -e "$OUT/$method" ] || sed "s/\"ID\"/$id/" "$OUT/$method"
done`;

export const result = (result) => ({ id: "ID", result });
export const error = (code, message) => ({ id: "ID", error: { code, message } });
export const update = (sessionUpdate, fields) => ({
  method: "session/update",
  params: { sessionId: "s1", update: { sessionUpdate, ...fields } },
});

/**
 * An agent of kind `acp`. `replies` has the messages that it prints for each method (without `session/`), and under
 * `answered` those that follow an answer to a request of its own.
 */
export function acpProgram(scene, replies) {
  const all = {
    initialize: [result({ protocolVersion: 1, agentCapabilities: { loadSession: true } })],
    new: [result({ sessionId: "s1" })],
    prompt: [result({ stopReason: "end_turn" })],
    ...replies,
  };
  const line = (message) => JSON.stringify({ jsonrpc: "2.0", ...message }) + "\n";
  for (const [method, messages] of Object.entries(all)) {
    scene.write({ [method]: messages.map(line).join("") }, scene.out);
  }
  scene.write({ sent: "" }, scene.out);
  return { kind: "acp", command: [join(scene.bin, "sh"), "-c", PROGRAM] };
}

/** The messages that the program was sent. */
export function sentTo(scene) {
  return scene.read("sent", scene.out).split("\n").filter(Boolean).map((line) => JSON.parse(line));
}
