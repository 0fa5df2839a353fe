import { pathToFileURL } from "node:url";
import { ownFile } from "./agent_home.ts";

/**
 * opencode prints nothing while a tool runs, a reply streams or a request is retried, and nothing of its subagents.
 * This plugin adds those to its output, as events of the types `tool_start`, `streaming`, `retry` and `subagent`.
 */
const PLUGIN = `
export const Gatehouse = async () => {
  const started = new Set();
  let main;
  let streamed = 0;
  const print = (event) => process.stdout.write(JSON.stringify(event) + "\\n");
  return {
    async event({ event: { type, properties: { sessionID, status, part } = {} } }) {
      if (type === "session.status") {
        main ??= sessionID;
        if (status.type === "retry") print({ ...status, wait: Math.max(0, status.next - Date.now()) });
      }
      if (type === "message.part.delta" && performance.now() - streamed > 500) {
        streamed = performance.now();
        print({ type: "streaming" });
      }
      if (type !== "message.part.updated" || main === undefined) return;
      const state = part.state?.status;
      if (state === "running" && !started.has(part.id)) {
        started.add(part.id);
        print({ type: "tool_start", sessionID: main, part });
      }
      const counts = part.type === "step-finish" || state === "completed" || state === "error";
      if (counts && part.sessionID !== main) print({ type: "subagent", part });
    },
  };
};
`;

/** Writes the plugin into `scratch`, and returns its address for opencode's configuration. */
export function opencodePlugin(scratch: string): string {
  return pathToFileURL(ownFile(scratch, "opencode-plugin.js", PLUGIN)).href;
}
