import type { Contract, Metric } from "../contracts/contract.ts";
import { positionAt } from "../text/position.ts";
import { sanitize } from "../text/sanitize.ts";
import { didYouMean } from "../text/suggest.ts";
import { builtinFile, ROLES } from "./builtins.ts";
import { workspacePath } from "./paths.ts";
import type { WrittenStep } from "./phases_schema.ts";
import type { Step, StepKind } from "./pipeline.ts";
import { buildReport, readArtifact } from "./read_artifact.ts";
import type { Settings } from "./settings.ts";
import { mistakeIn, type Place } from "./source.ts";
import { placeholdersIn, shellTemplate, templateProblem } from "./template.ts";

type Key = keyof WrittenStep;
const PROMPT: Key[] = ["prompt", "prompt_file"];
const CONTRACT: Key[] = ["artifacts", "writes", "checks", "autofix"];

/** The keys that each kind of step takes, besides `id` and `metrics`. */
const KEYS: Record<StepKind, Key[]> = {
  agent: ["agent", ...PROMPT, "inputs", "for_each", ...CONTRACT],
  run: ["run", "for_each", ...CONTRACT],
  seal: ["uses", "agent", ...PROMPT, "inputs"],
  build: ["uses", "agent", ...PROMPT, "inputs", ...CONTRACT],
  validate: ["uses"],
  harden: ["uses", ...PROMPT, "inputs"],
};

/** The step written at `place`, with its prompt and schemas read in. */
export function readStep(written: WrittenStep, id: string, place: Place, settings: Settings): Step {
  const kind = written.uses ?? (written.run === undefined ? "agent" : "run");
  const allowed = ["id", "metrics", ...KEYS[kind]];
  for (const key of Object.keys(written).filter((key) => !allowed.includes(key))) {
    const step = kind === "run" ? '"run"' : `"uses: ${kind}"`;
    place.at(key).fail(`"${key}" makes no sense in a step with ${step}, which takes ${allowed.join(", ")}`, "key");
  }
  const hasItem = written.for_each !== undefined;
  const { contract, metrics, inputs } = readFiles(written, place, hasItem);
  if (kind === "build") contract.artifacts.push(buildReport(settings.workspace.test !== undefined));
  return {
    id,
    kind,
    agent: KEYS[kind].includes("agent") ? readAgentName(written.agent ?? "default", place.at("agent"), settings) : null,
    prompt: KEYS[kind].includes("prompt") ? readPrompt(written, kind, place, hasItem) : "",
    run: written.run === undefined ? null : readCommand(written.run, place.at("run"), hasItem),
    inputs,
    contract,
    metrics,
    autofix: written.autofix ?? false,
    for_each: written.for_each === undefined ? null : readItemGlob(written.for_each, place.at("for_each")),
  };
}

function readFiles(
  written: WrittenStep,
  place: Place,
  hasItem: boolean,
): { contract: Contract; metrics: Metric[]; inputs: string[] } {
  const pathOrFolder = (path: string, at: Place): string => readPath(path.replace(/\/$/, "/**"), at, hasItem);
  const paths = (key: string, list: string[]): string[] =>
    list.map((path, index) => pathOrFolder(path, place.at(key, index)));
  const withPath = <Entry extends { path: string }>(entry: string | Entry): Entry =>
    typeof entry === "string" ? { path: entry } as Entry : entry;
  const artifacts = (written.artifacts ?? []).map(withPath).map((artifact, index) => {
    const at = place.at("artifacts", index);
    return readArtifact(artifact, readPath(artifact.path, at.at("path"), hasItem), at);
  });
  const metrics = Object.entries(written.metrics ?? {}).map(([label, entry]) => {
    const metric = withPath(entry);
    return { label, ...metric, path: pathOrFolder(metric.path, place.at("metrics", label, "path")) };
  });
  const checks = (written.checks ?? []).map((check, index) => readCommand(check, place.at("checks", index), hasItem));
  return {
    contract: { artifacts, ...written.writes && { writes: paths("writes", written.writes) }, checks },
    metrics,
    inputs: paths("inputs", written.inputs ?? []),
  };
}

function readAgentName(name: string, place: Place, { agents }: Settings): string {
  if (name === "default" || ROLES.includes(name) || Object.hasOwn(agents, name)) return name;
  const hint = didYouMean(name, [...Object.keys(agents), "default", ...ROLES]);
  return place.fail(`no agent is named "${name}"${hint}; define it under "agents"`);
}

function readTemplate(template: string, place: Place, hasItem: boolean): string {
  const problem = templateProblem(template, hasItem);
  return problem ? place.fail(problem.message) : template;
}

function readItemGlob(glob: string, place: Place): string {
  if (glob.endsWith("/")) place.fail(`"for_each" matches files, not folders; name them, as in "${glob}*.md"`);
  return readPath(glob, place, false);
}

function readPath(path: string, place: Place, hasItem: boolean): string {
  if (placeholdersIn(path).includes("goal")) place.fail("{{goal}} is free text, and cannot be part of a path");
  return workspacePath(readTemplate(path, place, hasItem), place);
}

function readCommand(command: string, place: Place, hasItem: boolean): string {
  const [stuck] = placeholdersIn(shellTemplate(readTemplate(command, place, hasItem)));
  if (stuck) place.fail(`the shell cannot fill in {{${stuck}}} after a backslash or in a quoted here-document`);
  return command;
}

function readPrompt({ prompt, prompt_file }: WrittenStep, kind: StepKind, place: Place, hasItem: boolean): string {
  if (prompt !== undefined && prompt_file !== undefined) {
    place.at("prompt_file").fail('give "prompt" or "prompt_file", not both', "key");
  }
  if (prompt !== undefined) return readTemplate(prompt, place.at("prompt"), hasItem);
  if (prompt_file === undefined) {
    if (kind === "agent") place.fail('a step needs "prompt" or "prompt_file" (for an agent), "run" or "uses"');
    return builtinFile(`prompts/${kind}.md`).read();
  }
  const at = place.at("prompt_file");
  const file = place.file.sibling(prompt_file);
  const text = sanitize(at.read(file)).trimEnd().split("\n").map((line) => line.trimEnd()).join("\n");
  if (text === "") at.fail(`${file.name} is empty; write the prompt in it`);
  const problem = templateProblem(text, hasItem);
  if (problem) throw mistakeIn(file, positionAt(text, problem.offset), problem.message);
  return `${text}\n`;
}
