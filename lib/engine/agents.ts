// Whether the agents that a run needs can be started.

import { missingKey } from "../agents/provider_errors.ts";
import { type AgentSettings, installHint, PROGRAM_KINDS } from "../agents/settings.ts";
import { agentFor, type Settings } from "../config/settings.ts";
import { UsageError } from "../errors.ts";
import type { Pipeline } from "../run/pipeline.ts";
import { findProgram, whyNotFound } from "../system/programs.ts";
import type { Run } from "./run.ts";

/** The agents that the pipeline's steps use. Throws `UsageError` if one of them cannot be started. */
export function checkAgents(pipeline: Pipeline, settings: Settings): AgentSettings[] {
  const names = new Set(pipeline.phases.flatMap(({ steps }) => steps.flatMap(({ agent, agents }) => agent ?? agents)));
  const agents = new Set([...names].map((name) => agentFor(settings, name) ?? refuseUndefined(name, settings)));
  for (const agent of agents) {
    const { name, kind, command: [program], env } = agent;
    if (findProgram(program, env.PATH) === null) {
      const where = whyNotFound(program);
      throw new UsageError(`The program of agent "${name}", ${program}, ${where}. ${installHint(kind)}`);
    }
    const keyProblem = missingKey(agent);
    if (keyProblem) throw new UsageError(keyProblem);
  }
  return [...agents];
}

/** A review starts without an agent, so one is looked for when it is first needed. Throws `UsageError` if there is none. */
export function requireAgents({ state, pipeline, settings }: Run): void {
  if (state.repository.review) checkAgents(pipeline, settings);
}

function refuseUndefined(name: string, { agents }: Settings): never {
  const lack = Object.keys(agents).length === 0
    ? "No agent is configured"
    : `A step needs the agent "${name}", which is not defined. There is no default`;
  throw new UsageError(
    `${lack}, and none of ${PROGRAM_KINDS.join(", ")} is on PATH. Install one, or define ` +
      '"agents.default" in gatehouse.yaml. To see Gatehouse at work without one: gatehouse demo',
  );
}
