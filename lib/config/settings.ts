import type { AgentSettings } from "../agents/settings.ts";
import type { Host } from "../system/sandbox/hosts.ts";
import type { SandboxLevel, Shared } from "../system/sandbox/policy.ts";

/** `limits`, with durations in milliseconds. */
export interface Limits {
  retries: number;
  repairs: number;
  hardening: number;
  rework: number;
  timeout: number;
  idle: number;
  mutation: number;
  wait: number;
  parallel: number;
  runs: number;
  cost_usd?: number;
  tokens?: number;
}

/** `workspace`. */
export interface WorkspaceSettings {
  /** The folder of one package. The commands below already `cd` into it, and the cache's paths start at the root. */
  dir?: string;
  setup?: string;
  teardown?: string;
  cache?: { key: string[]; paths: string[] };
  copy: string[];
  test?: string;
  tests?: string[];
  sensitive?: string[];
  sandbox: SandboxLevel;
  share?: Shared[];
  network?: Host[];
  /** Variables that are passed on, though the sandbox would withhold or set them. */
  env?: string[];
}

/** `delivery`. */
interface DeliverySettings {
  branch?: string;
  push?: string;
  then?: string;
  with_tests?: boolean;
}

/** What stands for the run's id in the name of a branch. */
export const RUN_PLACEHOLDER = /\{\{\s*run\s*\}\}/g;

/** The part of the configuration that is read again each time a run advances. */
export interface Settings {
  agents: Record<string, AgentSettings>;
  limits: Limits;
  workspace: WorkspaceSettings;
  delivery?: DeliverySettings;
  notify?: string[];
  /** Nothing named a default agent, so it was found on PATH. */
  detected?: boolean;
}

/** If one of these roles is not defined, the role beside it is used before `default`. */
const ROLE_FALLBACKS: Record<string, string> = { sealer2: "sealer", builder2: "builder", expert: "builder" };

/** The agent that a step's `agent` means: the one so named, else `default`. */
export function agentFor(settings: Settings, name: string): AgentSettings | undefined {
  if (Object.hasOwn(settings.agents, name)) return settings.agents[name];
  return Object.hasOwn(ROLE_FALLBACKS, name) ? agentFor(settings, ROLE_FALLBACKS[name]) : settings.agents.default;
}
