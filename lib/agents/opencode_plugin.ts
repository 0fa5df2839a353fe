import { pathToFileURL } from "node:url";
import { ownFile } from "./agent_home.ts";

/**
 * opencode loads no plugin until it has tried to fetch a package from npm, which takes minutes on a machine with no
 * network. These variables cut that short. The plugin removes them again, so that they do not reach the agent's commands.
 */
export const IMPATIENT_NPM = { npm_config_fetch_timeout: "2000", npm_config_fetch_retries: "0" };

/**
 * opencode prints nothing while a tool runs, a reply streams or a request is retried, and nothing of its subagents.
 * This plugin adds those to its output, as events of the types `tool_start`, `streaming`, `retry` and `subagent`.
 */
const PLUGIN = `
export const Gatehouse = async () => {
  for (const [name, value] of Object.entries(${JSON.stringify(IMPATIENT_NPM)})) {
    if (process.env[name] === value) delete process.env[name];
  }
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
