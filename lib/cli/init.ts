import { existsSync, mkdirSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import * as z from "zod";
import { BUILTIN_FILES, BUILTINS, CONFIG_NAME, findConfig, repositoryRoot, userFile } from "../config/layers.ts";
import { loadSettings } from "../config/load.ts";
import { detectAgent } from "../config/read_settings.ts";
import { phasesSchema, settingsSchema } from "../config/schema.ts";
import { detectCacheKey, detectCommands, starterConfig } from "../config/starter.ts";
import { EXIT, UsageError } from "../errors.ts";
import { readText } from "../text/decode.ts";
import { didYouMean } from "../text/format.ts";
import { print } from "./output.ts";

/** Not `.gatehouse`, which Delivery leaves out of its commit. */
const EJECT_FOLDER = "gatehouse";

/** `gatehouse init`: writes a starting configuration at the repository's root, and with `eject` a pipeline to edit. */
export function initCommand({ eject, force }: { eject?: string; force?: boolean }): number {
  const root = repositoryRoot(process.cwd()) ?? process.cwd();
  const existing = findConfig(root);
  if (existing && !force && eject === undefined) {
    throw new UsageError(`${existing} already exists; edit it, or replace it with \`gatehouse init --force\``);
  }
  const lines = eject === undefined ? [] : ejectPipeline(root, eject);
  const pipeline = eject === undefined ? "express" : `${EJECT_FOLDER}/${eject}.yaml`;
  if (existing && eject !== undefined) lines.push(`To use it, put this in ${CONFIG_NAME}:`, `  pipeline: ${pipeline}`);
  else lines.push(...writeStarter(root, existing ?? join(root, CONFIG_NAME), pipeline));
  print(lines);
  return EXIT.ok;
}

function writeStarter(root: string, file: string, pipeline: string): string[] {
  const own = ownAgentsFile(root);
  const agent = own ? undefined : detectAgent();
  const noAgent = own ? `as in ${own}` : "none found on PATH; install one, or define one of kind command";
  const commands = detectCommands(root);
  const cacheKey = detectCacheKey(root);
  writeFileSync(file, starterConfig(agent, commands, pipeline, cacheKey));
  return [
    `Wrote ${file}`,
    `  agent  ${agent ?? noAgent}`,
    `  setup  ${commands.setup ?? "none found"}`,
    ...cacheKey ? ["  cache  node_modules"] : [],
    `  test   ${commands.test ?? "none found"}`,
    'Next: gatehouse doctor, then gatehouse run "your goal"',
  ];
}

/** The user's own file, if it defines the default agent. A `default` in the project's file would override it. */
function ownAgentsFile(root: string): string | undefined {
  const config = userFile(process.env);
  return config && loadSettings(root, { config }, { ...process.env, PATH: "" }).settings.agents.default && config;
}

/** Built-in steps get their kind's prompt by default; a copy names the file, so that editing it has an effect. */
function namingPrompts(pipeline: string): string {
  return pipeline.replace(/\buses: (seal|build|harden|review)(?=,| \})/g, "$&, prompt_file: prompts/$1.md")
    .replace(/^( +)uses: (seal|build|harden|review)$(?!\n.*\n +prompt_file)/gm, "$&\n$1prompt_file: prompts/$2.md");
}

function ejectPipeline(root: string, name: string): string[] {
  if (!BUILTINS.includes(name)) {
    throw new UsageError(
      `no built-in pipeline is named "${name}"${didYouMean(name, BUILTINS)}; choose ${BUILTINS.join(", ")}`,
    );
  }
  const files = Object.entries(BUILTIN_FILES[name]).map(([path, text]) => ({
    path: `${EJECT_FOLDER}/${path}`,
    text: path === `${name}.yaml` ? namingPrompts(text) : text,
  }));
  const [main] = files;
  if (existsSync(join(root, main.path)) && readText(join(root, main.path)) !== main.text) {
    throw new UsageError(`${main.path} already exists and has been edited; move it away to eject a new copy`);
  }
  return files.map(({ path, text }) => {
    if (existsSync(join(root, path))) return `Kept ${path}, which already exists`;
    mkdirSync(dirname(join(root, path)), { recursive: true });
    writeFileSync(join(root, path), text, { flag: "wx" });
    return `Wrote ${path}`;
  });
}

/** `gatehouse schema`: prints the JSON Schema of gatehouse.yaml, made from the schemas that check it. */
export function schemaCommand(): number {
  const whole = settingsSchema.extend({ phases: phasesSchema.optional() });
  const json = { title: "gatehouse.yaml", ...z.toJSONSchema(whole, { io: "input" }), patternProperties: { "^x-": {} } };
  print([JSON.stringify(json, null, 2)]);
  return EXIT.ok;
}
