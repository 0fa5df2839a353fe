import { basename, join } from "node:path";
import { usualFolder, variableOf } from "./agent_home.ts";
import type { AgentSettings } from "./settings.ts";

const XDG_FOLDERS = {
  XDG_CONFIG_HOME: ".config",
  XDG_DATA_HOME: ".local/share",
  XDG_STATE_HOME: ".local/state",
  XDG_CACHE_HOME: ".cache",
};

/** Where an agent keeps its settings, sign-in and sessions. */
export interface OwnPaths {
  /** It cannot work without writing these, so they are made if they are missing. */
  folders: string[];
  /** It writes these where they exist. */
  optional: string[];
}

/** What an agent may see and write of the person's home folder in the strict sandbox. Nothing, for an unknown program. */
export function ownPaths(agent: AgentSettings): OwnPaths {
  const atHome = (path: string): string => join(usualFolder(agent, "HOME", ""), path);
  // An ACP program is known by its name, as in `opencode acp` or `codex-acp`.
  switch (agent.kind === "acp" ? basename(agent.command[0]).split(/\W/)[0] : agent.kind) {
    case "opencode": {
      const folders = Object.entries(XDG_FOLDERS)
        .map(([variable, fallback]) => join(usualFolder(agent, variable, fallback), "opencode"));
      return { folders, optional: [] };
    }
    case "claude": {
      const storage = variableOf(agent, "CLAUDE_SECURESTORAGE_CONFIG_DIR");
      const optional = [atHome(".claude.json"), ...storage ? [storage] : []];
      return { folders: [usualFolder(agent, "CLAUDE_CONFIG_DIR", ".claude")], optional };
    }
    case "codex":
      return { folders: [usualFolder(agent, "CODEX_HOME", ".codex")], optional: [] };
    case "copilot":
      // It unpacks itself into the cache, which takes seconds.
      return {
        folders: [
          usualFolder(agent, "COPILOT_HOME", ".copilot"),
          join(usualFolder(agent, "XDG_CACHE_HOME", ".cache"), "copilot"),
        ],
        optional: [],
      };
    case "gemini":
      return { folders: [], optional: [join(usualFolder(agent, "GEMINI_CLI_HOME", ""), ".gemini")] };
    default:
      return { folders: [], optional: [] };
  }
}
