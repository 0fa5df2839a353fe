import { pasteLimit } from "../../agents/context_window.ts";
import { agentLabel } from "../../agents/traits.ts";
import { loadConfig } from "../../config/load.ts";
import { agentFor, type Settings } from "../../config/settings.ts";
import { expand } from "../../contracts/glob.ts";
import { readInputs } from "../../contracts/inputs.ts";
import { checkGoal, type NewRun } from "../../engine/lifecycle/create.ts";
import { EXIT } from "../../errors.ts";
import { applying } from "../../evidence/evidence.ts";
import { findRepository } from "../../git/repository.ts";
import { describeBounds, type Phase, type Step, stepsOf } from "../../run/pipeline.ts";
import { forItem, itemValues, paramValues } from "../../run/template.ts";
import { kindOf } from "../../steps/kinds.ts";
import { planOf } from "../../steps/plan.ts";
import { fitInputs } from "../../steps/shared/inputs.ts";
import { turnsFor } from "../../steps/turns.ts";
import { count } from "../../text/format.ts";
import { sanitize } from "../../text/sanitize.ts";
import { warn } from "../../text/warnings.ts";
import { print } from "./output.ts";

interface Outlook {
  root: string;
  goal: string;
  params: Record<string, string>;
  settings: Settings;
}

interface ShownStep
  extends Pick<Step, "id" | "kind" | "run" | "for_each" | "parallel" | "when" | "on_fail" | "recheck"> {
  agent: string | null;
  prompt: string | null;
}

interface ShownPhase extends Omit<Phase, "checkpoint" | "steps"> {
  checkpoint: number | null;
  steps: ShownStep[];
}

const DELIVERY = { name: "Delivery", when: null, gates: [], steps: [] };

/** `gatehouse run --dry-run`: prints the phases, checkpoints, agents and first prompts, and changes nothing. */
export async function dryRun({ cwd, goal: text, overrides, skipAll = false }: NewRun, json: boolean): Promise<number> {
  const goal = checkGoal(text);
  const { root } = await findRepository(cwd);
  const { pipeline, settings } = loadConfig(root, overrides);
  const { name: mode, params } = pipeline;
  const phases = planOf(pipeline, settings.limits).phases.map(({ id, checkpoint, parallel }, index): ShownPhase => {
    const { name, when, gates, steps } = pipeline.phases[index] ?? DELIVERY;
    const shown = steps.map((step) => showStep(step, { root, goal, params, settings }));
    return { id, name, checkpoint, parallel, when, gates, steps: shown };
  });
  const itemsOf = ({ for_each }: Step): number => for_each === null ? 1 : Math.max(1, expand(root, for_each).length);
  const turns = turnsFor(stepsOf(pipeline), settings.limits, itemsOf);
  const lines = [
    `Dry run of the ${mode} pipeline. Nothing is changed.`,
    ...Object.entries(params).map(([name, value]) => `Parameter ${name}: ${value}`),
    ...phases.flatMap((phase, index) => ["", ...describePhase(phase, index + 1, skipAll, settings)]),
    "",
    `Turns: ${turns.least} if all goes well, and at most ${turns.most} within the limits. Your feedback comes on top.`,
  ];
  print([json ? JSON.stringify({ mode, goal, params, phases, turns }) : sanitize(lines.join("\n"))]);
  return EXIT.ok;
}

function showStep(whole: Step, { root, goal, params, settings }: Outlook): ShownStep {
  const { id, kind, run, for_each, parallel, when, on_fail, recheck } = whole;
  const agents = (whole.agent === null ? whole.agents : [whole.agent]).map((name) => agentFor(settings, name));
  const [agent] = agents;
  const item = for_each === null ? null : expand(root, for_each)[0] ?? "ITEM";
  const step = item === null ? whole : forItem(whole, item);
  const { files, findings, warnings } = readInputs(root, step.inputs);
  warnings.forEach(warn);
  const prompt = kindOf(step).brief?.({
    step,
    values: { goal, ...paramValues(params), ...item === null ? {} : itemValues(item) },
    params,
    inputs: [
      ...fitInputs(files, agent ? pasteLimit(agent) : Infinity),
      ...findings.map(({ path }) => ({ path, text: "(its text when the step starts)" })),
    ],
    dir: root,
    test: settings.workspace.test,
    outputsOf: () => [],
  }) ?? null;
  const labels = agents.map((agent) => agent ? `${agent.name} (${agentLabel(agent)})` : "none found");
  return { id, kind, run, for_each, parallel, when, on_fail, recheck, agent: labels.join(", ") || null, prompt };
}

function describePhase(phase: ShownPhase, number: number, skipAll: boolean, { limits }: Settings): string[] {
  const { id, name, checkpoint, parallel, when, gates, steps } = phase;
  const skipped = skipAll && steps.length > 0 && (gates.length > 0 ? "skipped unless a gate is breached" : "skipped");
  const what = applying([
    checkpoint === null ? "no checkpoint" : `checkpoint ${checkpoint}`,
    checkpoint !== null && skipped,
    parallel && `steps side by side, ${limits.parallel} at a time`,
    when && `only when: ${when}`,
  ]);
  return [
    `Phase ${number}: ${name} (${id}), ${what.join(", ")}`,
    ...gates.map((gate) => `  Gate: ${gate.metric} (${describeBounds(gate)})`),
    ...steps.flatMap((step) => describeStep(step, limits)),
  ];
}

function describeStep(step: ShownStep, limits: Settings["limits"]): string[] {
  const { id, kind, run, for_each, parallel, when, on_fail, recheck, agent, prompt } = step;
  const what = applying([
    run && `run ${run}`,
    kindOf(step).keys.includes("uses") && `uses ${kind}`,
    agent && `agent ${agent}`,
    recheck && "with a recheck",
    for_each && `for each ${for_each}`,
    parallel && `side by side, ${limits.parallel} at a time`,
    on_fail && `on failure back to ${on_fail} (${count(limits.rework, "rework")} at most)`,
    when && `only when: ${when}`,
  ]);
  const quoted = prompt?.trimEnd().split("\n").map((line) => `    | ${line}`.trimEnd()) ?? [];
  return [`  Step ${id}: ${what.join(", ")}`, ...quoted];
}
