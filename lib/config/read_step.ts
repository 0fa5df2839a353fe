import type { Contract, Metric } from "../contracts/contract.ts";
import type { Step } from "../run/pipeline.ts";
import { kindOf } from "../steps/kinds.ts";
import type { StepKind } from "../steps/shared/kind.ts";
import { positionAt } from "../text/position.ts";
import { sanitize } from "../text/sanitize.ts";
import { didYouMean } from "../text/suggest.ts";
import { warn } from "../text/warnings.ts";
import { ROLES } from "./builtins.ts";
import type { WrittenStep } from "./phases_schema.ts";
import { readArtifact } from "./read_artifact.ts";
import { misfitsIn, readCommand, readPath, readTemplate, type Scope } from "./read_template.ts";
import type { Settings } from "./settings.ts";
import { mistakeIn, type Place } from "./source.ts";

/** What a pipeline is read against. */
export interface Project {
  settings: Settings;
  params: Scope["params"];
}

/** The step written at `place`, with its prompt and schemas read in. */
export function readStep(written: WrittenStep, id: string, place: Place, { settings, params }: Project): Step {
  const kind = kindOf({ kind: written.uses ?? (written.run === undefined ? "agent" : "run") });
  const allowed = ["id", "when", "metrics", ...kind.keys];
  for (const key of Object.keys(written).filter((key) => !allowed.includes(key))) {
    const step = written.uses ? `with "uses: ${written.uses}"` : written.run ? 'with "run"' : 'without "uses"';
    place.at(key).fail(`"${key}" makes no sense in a step ${step}, which takes ${allowed.join(", ")}`, "key");
  }
  const { run, when, for_each, parallel = false } = written;
  if (parallel && for_each === undefined) {
    place.at("parallel").fail(
      '"parallel" needs several things to run: a phase\'s "steps", or a step\'s "for_each"',
      "key",
    );
  }
  const [whole, scope] = [{ hasItem: false, params }, { hasItem: for_each !== undefined, params }];
  const { contract, metrics, inputs } = readFiles(written, place, scope);
  contract.artifacts.push(...kind.artifacts?.({ hasTests: settings.workspace.test !== undefined }) ?? []);
  return {
    id,
    kind: kind.name,
    ...readAgents(written, kind, place, settings),
    recheck: written.recheck ?? false,
    prompt: kind.keys.includes("prompt") ? readPrompt(written, kind.prompt, place, scope) : "",
    run: run === undefined ? null : readCommand(run, place.at("run"), scope),
    inputs,
    contract,
    metrics,
    autofix: written.autofix ?? false,
    for_each: for_each === undefined ? null : readItemGlob(for_each, place.at("for_each"), whole),
    parallel,
    when: when === undefined ? null : readCommand(when, place.at("when"), whole),
    on_fail: written.on_fail ?? null,
  };
}

function readFiles(
  written: WrittenStep,
  place: Place,
  scope: Scope,
): { contract: Contract; metrics: Metric[]; inputs: string[] } {
  const pathOrFolder = (path: string, at: Place): string => readPath(path.replace(/\/$/, "/**"), at, scope);
  const paths = (key: string, list: string[]): string[] =>
    list.map((path, index) => pathOrFolder(path, place.at(key, index)));
  const withPath = <Entry extends { path: string }>(entry: string | Entry): Entry =>
    typeof entry === "string" ? { path: entry } as Entry : entry;
  const artifacts = (written.artifacts ?? []).map(withPath).map((artifact, index) => {
    const at = place.at("artifacts", index);
    return readArtifact(artifact, readPath(artifact.path, at.at("path"), scope), at);
  });
  const metrics = Object.entries(written.metrics ?? {}).map(([label, entry]) => {
    const metric = withPath(entry);
    return { label, ...metric, path: pathOrFolder(metric.path, place.at("metrics", label, "path")) };
  });
  const checks = (written.checks ?? []).map((check, index) => readCommand(check, place.at("checks", index), scope));
  return {
    contract: { artifacts, ...written.writes && { writes: paths("writes", written.writes) }, checks },
    metrics,
    inputs: paths("inputs", written.inputs ?? []),
  };
}

function readAgents(
  { agent, agents }: WrittenStep,
  { keys }: StepKind,
  place: Place,
  settings: Settings,
): Pick<Step, "agent" | "agents"> {
  if (agent !== undefined && agents !== undefined) place.at("agents").fail('give "agent" or "agents", not both', "key");
  if (agents?.length === 0) place.at("agents").fail('"agents" is empty; name one or more');
  const names = agents?.map((name, index) => readAgentName(name, place.at("agents", index), settings)) ?? [];
  if (!keys.includes("agent")) return { agent: null, agents: names };
  if (names.length > 1) return { agent: null, agents: names };
  return { agent: names[0] ?? readAgentName(agent ?? "default", place.at("agent"), settings), agents: [] };
}

function readAgentName(name: string, place: Place, { agents }: Settings): string {
  if (name === "default" || ROLES.includes(name) || Object.hasOwn(agents, name)) return name;
  const hint = didYouMean(name, [...Object.keys(agents), "default", ...ROLES]);
  return place.fail(`no agent is named "${name}"${hint}; define it under "agents"`);
}

function readItemGlob(glob: string, place: Place, scope: Scope): string {
  if (glob.endsWith("/")) place.fail(`"for_each" matches files, not folders; name them, as in "${glob}*.md"`);
  return readPath(glob, place, scope);
}

function readPrompt(
  { prompt, prompt_file }: WrittenStep,
  usual: string | undefined,
  place: Place,
  scope: Scope,
): string {
  if (prompt !== undefined && prompt_file !== undefined) {
    place.at("prompt_file").fail('give "prompt" or "prompt_file", not both', "key");
  }
  if (prompt !== undefined) return readTemplate(prompt, place.at("prompt"), scope);
  if (prompt_file === undefined) {
    return usual ?? place.fail('a step needs "prompt" or "prompt_file" (for an agent), "run" or "uses"');
  }
  const at = place.at("prompt_file");
  const file = place.file.sibling(prompt_file);
  const text = sanitize(at.read(file)).trimEnd().split("\n").map((line) => line.trimEnd()).join("\n");
  if (text === "") at.fail(`${file.name} is empty; write the prompt in it`);
  for (const { message, offset, fatal } of misfitsIn(text, scope)) {
    const mistake = mistakeIn(file, positionAt(text, offset), message);
    if (fatal) throw mistake;
    warn(mistake.message);
  }
  return `${text}\n`;
}
