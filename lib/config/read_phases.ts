import type { Contract, Metric } from "../contracts/contract.ts";
import { escapeGlob } from "../contracts/glob.ts";
import { splitTag } from "../plans/task_list.ts";
import {
  fill,
  type Gate,
  type Phase,
  placeholdersIn,
  RUN_FIGURES,
  shellTemplate,
  type Step,
  type TaskSource,
} from "../run/pipeline.ts";
import { DELIVERY } from "../run/tree.ts";
import type { StepKind } from "../steps/kind.ts";
import { kindOf, traitsOf } from "../steps/kinds.ts";
import { positionAt } from "../text/decode.ts";
import { didYouMean, editDistance } from "../text/format.ts";
import { sanitize } from "../text/sanitize.ts";
import { warn } from "../text/warnings.ts";
import { ROLES } from "./layers.ts";
import { readArtifact } from "./read_artifact.ts";
import { phasesSchema, type WrittenPhase, type WrittenStep } from "./schema.ts";
import type { Settings } from "./settings.ts";
import { type Location, mistakeIn, workspacePath } from "./source.ts";
import { whyNoTasks } from "./with_plan.ts";

/** What a pipeline is read against. */
interface Project {
  settings: Settings;
  params: TemplateScope["params"];
}

/** The checked phases of the `phases` list written at `where`. */
export function readPhases(value: unknown, where: Location, project: Project): Phase[] {
  const checkPhaseId = uniqueIds("phase");
  const checkStepId = uniqueIds("step");
  const hasTests = project.settings.workspace.test !== undefined;
  const written = where.check(phasesSchema, value);
  const ids = written.flatMap(({ id, steps }) => steps?.map((step) => step.id) ?? id);
  const earlier: Step[] = [];
  return written.map((phase, index) => {
    const { id, name = id, checkpoint = true } = phase;
    const at = where.at(index);
    const parallel = phase.steps !== undefined && phase.parallel === true;
    const before = earlier.length;
    checkPhaseId(id, at.at("id"));
    const steps = stepsOf(phase, at).map(([written, at], number, all) => {
      const step = readStep(written, written.id ?? (all.length === 1 ? id : `${id}-${number + 1}`), at, project);
      checkStepId(step.id, at.at("id"));
      // Steps that run side by side cannot count on one another.
      const finished = parallel ? earlier.slice(0, before) : earlier;
      const kinds = (steps: Step[]): string[] => steps.map(({ kind }) => kind);
      const problem = [finished, earlier].map((steps) => kindOf(step).misplaced?.(kinds(steps), { hasTests }))
        .find(Boolean);
      if (problem) at.at("uses").fail(problem);
      if (parallel && traitsOf(step).undoable) {
        at.at("uses").fail(`"uses: ${step.kind}" may have to undo its work, so it cannot run side by side with others`);
      }
      if (parallel && step.agents.length > 0 && traitsOf(step).agents === "compete") {
        at.at("agents").fail("competing builders run side by side with each other, so their phase cannot be parallel");
      }
      const obstacle = step.tasks && whyNoTasks(step, earlier, parallel);
      if (obstacle) at.at("tasks").fail(obstacle, "key");
      checkOnFail(step, finished, ids, at.at("on_fail"));
      earlier.push(step);
      return step;
    });
    const when = phase.when === undefined
      ? null
      : readCommand(phase.when, at.at("when"), { ...project, hasItem: false });
    return { id, name, checkpoint, steps, parallel, when, gates: readGates(phase, earlier, at.at("gates")) };
  });
}

function stepsOf(phase: WrittenPhase, where: Location): [WrittenStep, Location][] {
  const { name: _name, checkpoint: _checkpoint, gates: _gates, when: _when, steps, ...inline } = phase;
  if (!steps) return [[inline, where]];
  const stray = Object.keys(inline).find((key) => key !== "id" && key !== "parallel");
  if (stray) where.at(stray).fail(`this phase has "steps", so "${stray}" belongs in one of them`, "key");
  return steps.map((step, index) => [step, where.at("steps", index)]);
}

/** Gives a check that ids are unique. It ignores case, since ids name files and some file systems do. */
function uniqueIds(what: string): (id: string, where: Location) => void {
  const seen = new Set<string>();
  return (id, where) => {
    const key = id.normalize("NFC").toLowerCase();
    if (key === DELIVERY) where.fail(`the id "${DELIVERY}" is taken: Delivery is appended to every pipeline`);
    if (seen.has(key)) where.fail(`duplicate ${what} id "${id}"; give each ${what} its own`);
    seen.add(key);
  };
}

function checkOnFail(step: Step, finished: Step[], ids: unknown[], where: Location): void {
  const { on_fail: id, contract } = step;
  if (id === null) return;
  const authors = finished.filter((other) => traitsOf(other).role === "author").map((other) => other.id);
  const choice = authors.length > 0 ? `choose ${authors.join(", ")}` : "no agent works on the files before this step";
  if (finished.some((other) => other.id === id) && !authors.includes(id)) {
    where.fail(`step "${id}" has no agent that could fix the work; ${choice}`);
  }
  if (!authors.includes(id)) {
    const fact = ids.includes(id)
      ? `step "${id}" does not end before this one`
      : `no step is named "${id}"${didYouMean(id, authors)}`;
    where.fail(`${fact}; "on_fail" names an earlier step: ${choice}`);
  }
  if (traitsOf(step).role === "author" && contract.checks.length === 0) {
    where.fail('"on_fail" sends failed "checks" back, and this step has none', "key");
  }
}

function readGates({ gates = {}, checkpoint }: WrittenPhase, steps: Step[], where: Location): Gate[] {
  const known = [...new Set([...steps.flatMap(({ metrics }) => metrics.map(({ label }) => label)), ...RUN_FIGURES])];
  return Object.entries(gates).map(([metric, { min = null, max = null }]) => {
    if (checkpoint === false) where.fail("a gate pauses at its phase's checkpoint, and this phase has none", "key");
    const at = where.at(metric);
    if (!known.includes(metric)) {
      at.fail(
        `no metric is named "${metric}"${didYouMean(metric, known)}; up to here there are ${known.join(", ")}`,
        "key",
      );
    }
    if (min === null && max === null) at.fail(`the gate "${metric}" needs "min" or "max"`);
    if (min !== null && max !== null && min > max) at.fail(`no value is at least ${min} and at most ${max}`);
    return { metric, min, max };
  });
}

/** The step written at `where`, with its prompt and schemas read in. */
function readStep(written: WrittenStep, id: string, where: Location, { settings, params }: Project): Step {
  const kind = kindOf({ kind: written.uses ?? (written.run === undefined ? "agent" : "run") });
  const allowed = ["id", "when", "metrics", ...kind.keys, ...Object.keys(kind.options.shape)];
  for (const key of Object.keys(written).filter((key) => !allowed.includes(key))) {
    const step = written.uses ? `with "uses: ${written.uses}"` : written.run ? 'with "run"' : 'without "uses"';
    where.at(key).fail(`"${key}" makes no sense in a step ${step}, which takes ${allowed.join(", ")}`, "key");
  }
  const { run, when, for_each, parallel = false } = written;
  if (parallel && for_each === undefined) {
    where.at("parallel").fail(
      '"parallel" needs several things to run: a phase\'s "steps", or a step\'s "for_each"',
      "key",
    );
  }
  const [whole, scope] = [{ hasItem: false, params }, { hasItem: for_each !== undefined, params }];
  const { contract, metrics, inputs } = readFiles(written, where, scope);
  contract.artifacts.push(...kind.artifacts?.({ hasTests: settings.workspace.test !== undefined }) ?? []);
  return {
    id,
    kind: kind.name,
    ...readStepAgents(written, kind, where, settings),
    options: kind.options.parse(written) as Step["options"],
    prompt: kind.keys.includes("prompt") ? readPrompt(written, kind.prompt, where, scope) : "",
    run: run === undefined ? null : readCommand(run, where.at("run"), scope),
    inputs,
    contract,
    metrics,
    autofix: written.autofix ?? false,
    for_each: for_each === undefined ? null : readItemGlob(for_each, where.at("for_each"), whole),
    parallel,
    ...written.tasks !== undefined && { tasks: readTaskSource(written.tasks, where.at("tasks"), whole) },
    when: when === undefined ? null : readCommand(when, where.at("when"), whole),
    on_fail: written.on_fail ?? null,
  };
}

function readFiles(
  written: WrittenStep,
  where: Location,
  scope: TemplateScope,
): { contract: Contract; metrics: Metric[]; inputs: string[] } {
  const pathOrFolder = (path: string, at: Location): string => readPath(path.replace(/\/$/, "/**"), at, scope);
  const paths = (key: string, list: string[]): string[] =>
    list.map((path, index) => pathOrFolder(path, where.at(key, index)));
  const withPath = <Entry extends { path: string }>(entry: string | Entry): Entry =>
    typeof entry === "string" ? { path: entry } as Entry : entry;
  const artifacts = (written.artifacts ?? []).map(withPath).map((artifact, index) => {
    const at = where.at("artifacts", index);
    return readArtifact(artifact, readPath(artifact.path, at.at("path"), scope), at);
  });
  const metrics = Object.entries(written.metrics ?? {}).map(([label, entry]) => {
    const metric = withPath(entry);
    return { label, ...metric, path: pathOrFolder(metric.path, where.at("metrics", label, "path")) };
  });
  const checks = (written.checks ?? []).map((check, index) => readCommand(check, where.at("checks", index), scope));
  return {
    contract: { artifacts, ...written.writes && { writes: paths("writes", written.writes) }, checks },
    metrics,
    inputs: paths("inputs", written.inputs ?? []),
  };
}

function readStepAgents(
  { agent, agents }: WrittenStep,
  { keys }: StepKind,
  where: Location,
  settings: Settings,
): Pick<Step, "agent" | "agents"> {
  if (agent !== undefined && agents !== undefined) where.at("agents").fail('give "agent" or "agents", not both', "key");
  if (agents?.length === 0) where.at("agents").fail('"agents" is empty; name one or more');
  const names = agents?.map((name, index) => readAgentName(name, where.at("agents", index), settings)) ?? [];
  if (!keys.includes("agent")) return { agent: null, agents: names };
  if (names.length > 1) return { agent: null, agents: names };
  return { agent: names[0] ?? readAgentName(agent ?? "default", where.at("agent"), settings), agents: [] };
}

function readAgentName(name: string, where: Location, { agents }: Settings): string {
  if (name === "default" || ROLES.includes(name) || Object.hasOwn(agents, name)) return name;
  const hint = didYouMean(name, [...Object.keys(agents), "default", ...ROLES]);
  return where.fail(`no agent is named "${name}"${hint}; define it under "agents"`);
}

function readTaskSource(written: string, where: Location, scope: TemplateScope): TaskSource {
  const values = Object.entries(scope.params).map(([name, value]) => [`params.${name}`, value ?? name]);
  const { path, tag } = splitTag(fill(readTemplate(written, where, scope), Object.fromEntries(values)));
  return { path: workspacePath(path, where), tag };
}

function readItemGlob(glob: string, where: Location, scope: TemplateScope): string {
  if (glob.endsWith("/")) where.fail(`"for_each" matches files, not folders; name them, as in "${glob}*.md"`);
  return readPath(glob, where, scope);
}

function readPrompt(
  { prompt, prompt_file }: WrittenStep,
  defaultPrompt: string | undefined,
  where: Location,
  scope: TemplateScope,
): string {
  if (prompt !== undefined && prompt_file !== undefined) {
    where.at("prompt_file").fail('give "prompt" or "prompt_file", not both', "key");
  }
  if (prompt !== undefined) return readTemplate(prompt, where.at("prompt"), scope);
  if (prompt_file === undefined) {
    return defaultPrompt ?? where.fail('a step needs "prompt" or "prompt_file" (for an agent), "run" or "uses"');
  }
  const at = where.at("prompt_file");
  const file = where.file.sibling(prompt_file);
  const text = sanitize(at.read(file)).trimEnd().split("\n").map((line) => line.trimEnd()).join("\n");
  if (text === "") at.fail(`${file.name} is empty; write the prompt in it`);
  for (const { message, offset, fatal } of placeholderProblems(text, scope)) {
    const mistake = mistakeIn(file, positionAt(text, offset), message);
    if (fatal) throw mistake;
    warn(mistake.message);
  }
  return `${text}\n`;
}

/** The placeholders that have a value in a text. */
interface TemplateScope {
  hasItem: boolean;
  /** A value is null where no run is being started, and the parameter has no default. */
  params: Record<string, string | null>;
}

/** What is wrong with a placeholder. One that is not `fatal` is left as text, with a warning. */
interface PlaceholderProblem {
  message: string;
  offset: number;
  fatal: boolean;
}

const NAMES = ["goal", "item", "item_name", "item_stem"];

/** Finds placeholders that have no value. Braces may be meant for another tool, so most give only a warning. */
function placeholderProblems(template: string, { hasItem, params }: TemplateScope): PlaceholderProblem[] {
  const declared = Object.keys(params);
  const names = [...hasItem ? NAMES : ["goal"], ...declared.map((name) => `params.${name}`)];
  return [...template.matchAll(/\{\{\s*([A-Za-z][\w. -]{0,80}?)\s*\}\}/g)].flatMap(
    ({ 0: whole, 1: word, index: offset }) => {
      const problem = (message: string, fatal: boolean = true): PlaceholderProblem[] => [{ message, offset, fatal }];
      if (names.includes(word)) return [];
      if (NAMES.includes(word)) return problem(`${whole} has a value only in a step with "for_each"`);
      if (word.startsWith("params.") && declared.length > 0) {
        return problem(
          `unknown parameter in ${whole}${didYouMean(word.slice(7), declared)}; declare it under "params"`,
        );
      }
      const meant = names.find((name) => editDistance(word.toLowerCase(), name) <= 1);
      if (meant) return problem(`unknown placeholder ${whole} (did you mean "{{${meant}}}"?)`);
      if (template[offset - 1] === "$" || word.includes(" ")) return [];
      const known = names.map((name) => `{{${name}}}`).join(", ");
      return problem(`${whole} is no placeholder here, so it stays as it is; there are ${known}`, false);
    },
  );
}

/** The template written at `where`, once its placeholders have been checked. */
function readTemplate(template: string, where: Location, scope: TemplateScope): string {
  for (const { message, fatal } of placeholderProblems(template, scope)) {
    if (fatal) where.fail(message);
    where.warn(message);
  }
  return template;
}

/** The shell command written at `where`. */
function readCommand(command: string, where: Location, scope: TemplateScope): string {
  const stuck = placeholdersIn(shellTemplate(readTemplate(command, where, scope), scope.params))
    .find((name) => NAMES.includes(name) || Object.hasOwn(scope.params, name.slice(7)));
  if (stuck) where.fail(`the shell cannot fill in {{${stuck}}} after a backslash or in a quoted here-document`);
  return command;
}

/** The path or glob written at `where`, with the parameters filled in. One that has no value yet matches any name. */
function readPath(path: string, where: Location, scope: TemplateScope): string {
  if (placeholdersIn(path).includes("goal")) where.fail("{{goal}} is free text, and cannot be part of a path");
  const values = Object.entries(scope.params)
    .map(([name, value]) => [`params.${name}`, value === null ? "*" : escapeGlob(value)]);
  return workspacePath(fill(readTemplate(path, where, scope), Object.fromEntries(values)), where);
}
