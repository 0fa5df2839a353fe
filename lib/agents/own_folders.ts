// What belongs to an agent: the folders and credentials that the sandbox leaves to it, and hides from all else.
import { basename, join } from "node:path";
import { textOf } from "../system/files.ts";
import type { Provider } from "../system/sandbox/credentials.ts";
import type { Setting } from "../system/sandbox/policy.ts";
import { usualFolder, variableOf } from "./agent_home.ts";
import { type AgentSettings, isProgramKind, PROGRAM_KINDS, type ProgramKind } from "./settings.ts";

/** Where an agent keeps its settings, sign-in and sessions. */
interface OwnPaths {
  /** It cannot work without writing these, so they are made if they are missing. */
  folders: string[];
  /** It writes these where they exist. */
  optional: string[];
  /** What is in those folders and would take effect when the person next runs the agent. */
  settings: Setting[];
  /** Settings that are mixed with what it must write. It gets a copy. */
  copied: string[];
}

const MODEL_PROVIDERS: Provider[] = ["anthropic", "openai", "gemini", "copilot", "otherModels"];
/** By the start of a model's name in opencode. */
const OPENCODE_PROVIDERS: Record<string, Provider[]> = {
  "anthropic": ["anthropic"],
  "openai": ["openai"],
  "google": ["gemini"],
  "github-copilot": ["copilot", "github"],
  "amazon-bedrock": ["aws"],
  "google-vertex": ["googleCloud"],
  "google-vertex-anthropic": ["googleCloud"],
  "azure": ["azure"],
};

/** An agent's own files. An unknown program has none. */
export function ownPaths(agent: AgentSettings): OwnPaths {
  const none = { folders: [], optional: [], settings: [], copied: [] };
  const xdg = (variable: string, fallback: string, name: string): string =>
    join(usualFolder(agent, variable, fallback), name);
  switch (programOf(agent)) {
    case "opencode": {
      const config = xdg("XDG_CONFIG_HOME", ".config", "opencode");
      const others = Object.entries({ DATA: ".local/share", STATE: ".local/state", CACHE: ".cache" })
        .map(([name, fallback]) => xdg(`XDG_${name}_HOME`, fallback, "opencode"));
      const settings = settingsIn(
        config,
        "opencode.json agents/ commands/ plugins/ skills/ tools/",
        "opencode.jsonc config.json tui.json AGENTS.md agent command mode modes plugin skill tool",
      );
      return { ...none, folders: [config, ...others], settings };
    }
    case "claude": {
      const [home, storage] = [
        usualFolder(agent, "CLAUDE_CONFIG_DIR", ".claude"),
        variableOf(agent, "CLAUDE_SECURESTORAGE_CONFIG_DIR"),
      ];
      return {
        folders: [home],
        optional: storage ? [storage] : [],
        settings: settingsIn(
          home,
          "settings.json CLAUDE.md agents/ commands/ hooks/ plugins/ rules/ skills/",
          "settings.local.json keybindings.json output-styles local",
        ),
        copied: [xdg("CLAUDE_CONFIG_DIR", "", ".claude.json")],
      };
    }
    case "codex": {
      const home = usualFolder(agent, "CODEX_HOME", ".codex");
      const settings = settingsIn(
        home,
        "config.toml hooks.json AGENTS.md rules/ skills/",
        ".env AGENTS.override.md agents hooks packages plugins prompts",
      );
      // It installs its own skills beside the person's.
      return { ...none, folders: [home], settings, copied: [join(home, "skills")] };
    }
    case "copilot": {
      const home = usualFolder(agent, "COPILOT_HOME", ".copilot");
      const settings = settingsIn(
        home,
        "settings.json copilot-instructions.md agents/ hooks/ skills/",
        "mcp-config.json lsp-config.json permissions-config.json extensions installed-plugins instructions",
      );
      // It unpacks itself into the cache, which takes seconds.
      return { ...none, folders: [home, xdg("XDG_CACHE_HOME", ".cache", "copilot")], settings };
    }
    case "gemini": {
      const home = xdg("GEMINI_CLI_HOME", "", ".gemini");
      const settings = settingsIn(
        home,
        "settings.json GEMINI.md commands/ extensions/ policies/",
        ".env trustedFolders.json agents hooks skills",
      );
      return { ...none, optional: [home], settings };
    }
    case null:
      return none;
  }
}

/** The files of every agent but `agent`: the `configured` ones, and the known programs at their usual places. */
export function othersPaths(agent: AgentSettings | null, configured: AgentSettings[]): string[] {
  const pathsOf = (one: AgentSettings): string[] => {
    const { folders, optional, copied } = ownPaths(one);
    return [...folders, ...optional, ...copied];
  };
  const usual = PROGRAM_KINDS.map((kind) => ({ name: kind, kind, command: [kind], args: [], env: {} }));
  const own = agent ? pathsOf(agent) : [];
  return [...usual, ...configured].flatMap(pathsOf).filter((path) => !own.includes(path));
}

/** The services whose credentials an agent needs. One that is handed its key needs none, and an unknown one any model's. */
export function providersOf(agent: AgentSettings): Provider[] {
  if (isProgramKind(agent.kind) && (agent.api_key_env || agent.base_url)) return [];
  // A program may also be told of a cloud in its own settings.
  const ifTold = (pattern: RegExp, provider: Provider): Provider[] => {
    const variables = Object.entries({ ...process.env, ...agent.env }).map(([name, value]) => `${name}=${value}`);
    return pattern.test([...variables, settingsText(agent)].join("\n")) ? [provider] : [];
  };
  switch (programOf(agent)) {
    case "claude":
      return [
        "anthropic",
        ...ifTold(/CLAUDE_CODE_USE_BEDROCK\W+(1|true)/, "aws"),
        ...ifTold(/CLAUDE_CODE_USE_VERTEX\W+(1|true)/, "googleCloud"),
        ...ifTold(/CLAUDE_CODE_USE_FOUNDRY\W+(1|true)/, "azure"),
      ];
    case "codex":
      return ["openai", ...ifTold(/model_provider\W+amazon-bedrock/, "aws")];
    case "gemini":
      return ["gemini", ...ifTold(/GOOGLE_GENAI_USE_VERTEXAI\W+(1|true)|"vertex-ai"/, "googleCloud")];
    case "copilot":
      return variableOf(agent, "COPILOT_GITHUB_TOKEN") ? ["copilot"] : ["copilot", "github"];
    case "opencode": {
      const model = agent.model ?? /"model"\s*:\s*"([^"]+)/.exec(settingsText(agent))?.[1] ?? "";
      return OPENCODE_PROVIDERS[model.split("/")[0]] ?? MODEL_PROVIDERS;
    }
    case null:
      return agent.api_key_env ? [] : MODEL_PROVIDERS;
  }
}

/** The variables that an agent is told to read its key from, by Gatehouse's settings or its own. */
export function keyVariables(agent: AgentSettings): string[] {
  const named = [...settingsText(agent).matchAll(/(?:\benv_key\s*=\s*["']|"apiKey"\s*:\s*"\{env:)(\w+)/g)];
  return [agent.api_key_env ?? [], named.map(([, name]) => name)].flat();
}

/** Any other program is known by its name, as in `opencode acp` or `npx @agentclientprotocol/claude-agent-acp`. */
function programOf({ kind, command }: AgentSettings): ProgramKind | null {
  if (isProgramKind(kind)) return kind;
  const names = (kind === "acp" ? command : command.slice(0, 1)).map((word) => basename(word).split(/\W/)[0]);
  return PROGRAM_KINDS.find((program) => names.includes(program)) ?? null;
}

function settingsText(agent: AgentSettings): string {
  const files = ownPaths(agent).settings.map(({ path }) => path).filter((path) => /\.(jsonc?|toml|env)$/.test(path));
  return [...files.map(textOf), variableOf(agent, "OPENCODE_CONFIG_CONTENT")].join("\n");
}

/** The `usual` settings are made, blank, if they are missing. The `others` are protected only where they exist. */
function settingsIn(folder: string, usual: string, others: string): Setting[] {
  const blankOf = (name: string): Setting["blank"] =>
    name.endsWith("/") ? "folder" : { file: name.endsWith(".json") ? "{}\n" : "" };
  return [
    ...usual.split(" ").map((name) => ({ path: join(folder, name.replace(/\/$/, "")), blank: blankOf(name) })),
    ...others.split(" ").map((name) => ({ path: join(folder, name), blank: null })),
  ];
}
