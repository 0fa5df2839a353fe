import { agentLabel } from "../../agents/traits.ts";
import { loadConfig } from "../../config/load.ts";
import type { Step } from "../../config/pipeline.ts";
import { agentFor, type Settings } from "../../config/settings.ts";
import { forItem } from "../../config/template.ts";
import { expand } from "../../contracts/glob.ts";
import { readInputs } from "../../contracts/inputs.ts";
import { checkGoal, type Request } from "../../engine/lifecycle/create.ts";
import { newPhases } from "../../engine/progress.ts";
import { briefFor } from "../../engine/step/prompts.ts";
import { EXIT } from "../../errors.ts";
import { findRepository } from "../../git/repository.ts";
import { sanitize } from "../../text/sanitize.ts";
import { warn } from "../../text/warnings.ts";
import { print } from "./output.ts";

interface PlannedStep extends Pick<Step, "id" | "kind" | "run" | "for_each"> {
  agent: string | null;
  prompt: string | null;
}

/** `gatehouse run --dry-run`: prints the phases, checkpoints, agents and first prompts, and changes nothing. */
export function dryRun({ cwd, goal: text, overrides, skipAll }: Request, json: boolean): number {
  const goal = checkGoal(text);
  const { root } = findRepository(cwd);
  const { pipeline, settings } = loadConfig(root, overrides);
  const phases = newPhases(pipeline).map(({ id, name, checkpoint }, index) => ({
    id,
    name,
    checkpoint,
    steps: pipeline.phases[index]?.steps.map((step) => planStep(step, root, goal, settings)) ?? [],
  }));
  if (json) {
    print([JSON.stringify({ mode: pipeline.name, goal, phases })]);
    return EXIT.ok;
  }
  const lines = [`Dry run of the ${pipeline.name} pipeline. Nothing is changed.`];
  phases.forEach(({ id, name, checkpoint, steps }, index) => {
    const pause = checkpoint === null
      ? "no checkpoint"
      : `checkpoint ${checkpoint}${skipAll && steps.length > 0 ? ", skipped" : ""}`;
    lines.push("", `Phase ${index + 1}: ${name} (${id}), ${pause}`, ...steps.flatMap(describeStep));
  });
  print([sanitize(lines.join("\n"))]);
  return EXIT.ok;
}

function planStep(step: Step, root: string, goal: string, settings: Settings): PlannedStep {
  const { id, kind, run, for_each } = step;
  const agent = step.agent === null ? undefined : agentFor(settings, step.agent);
  const item = for_each === null ? null : expand(root, for_each)[0] ?? "ITEM";
  const spec = item === null ? step : forItem(step, item);
  const { files, findings, warnings } = readInputs(root, spec.inputs);
  warnings.forEach(warn);
  const inputs = [...files, ...findings.map(({ path }) => ({ path, text: "(its text when the step starts)" }))];
  return {
    id,
    kind,
    run,
    for_each,
    agent: step.agent === null ? null : agent ? `${agent.name} (${agentLabel(agent)})` : "none found",
    prompt: step.prompt === "" ? null : briefFor(spec, { goal, item, inputs, test: settings.workspace.test }),
  };
}

function describeStep({ id, kind, run, for_each, agent, prompt }: PlannedStep): string[] {
  const what = [
    kind === "run" ? `run ${run}` : kind === "agent" ? "" : `uses ${kind}`,
    agent === null ? "" : `agent ${agent}`,
    for_each === null ? "" : `for each ${for_each}`,
  ];
  const quoted = prompt?.trimEnd().split("\n").map((line) => `    | ${line}`.trimEnd()) ?? [];
  return [`  Step ${id}: ${what.filter(Boolean).join(", ")}`, ...quoted];
}
