import { kindOf } from "../steps/kinds.ts";
import express from "./builtin/express.yaml" with { type: "text" };
import factory from "./builtin/factory.yaml" with { type: "text" };
import full from "./builtin/full.yaml" with { type: "text" };
import arch from "./builtin/prompts/arch.md" with { type: "text" };
import critic from "./builtin/prompts/critic.md" with { type: "text" };
import prd from "./builtin/prompts/prd.md" with { type: "text" };
import profile from "./builtin/prompts/recon-profile.md" with { type: "text" };
import sandbox from "./builtin/prompts/recon-sandbox.md" with { type: "text" };
import threats from "./builtin/prompts/recon-threats.md" with { type: "text" };
import security from "./builtin/prompts/security.md" with { type: "text" };
import quick from "./builtin/quick.yaml" with { type: "text" };
import recon from "./builtin/recon.yaml" with { type: "text" };
import analysisPlan from "./builtin/schemas/analysis-plan.yaml" with { type: "text" };
import type { File } from "./source.ts";

/** The usual prompts of these kinds of step, as files to edit. */
function promptsOf(...kinds: string[]): Record<string, string> {
  return Object.fromEntries(kinds.map((kind) => [`prompts/${kind}.md`, kindOf({ kind }).prompt ?? ""]));
}

/** The files that make up each built-in pipeline, by their path in `builtin/`. */
export const BUILTIN_FILES: Record<string, Record<string, string>> = {
  full: { "full.yaml": full, "prompts/prd.md": prd, "prompts/arch.md": arch, ...promptsOf("seal", "build", "harden") },
  express: { "express.yaml": express, ...promptsOf("seal", "build", "harden") },
  quick: { "quick.yaml": quick, ...promptsOf("build", "review") },
  factory: {
    "factory.yaml": factory,
    "prompts/prd.md": prd,
    "prompts/arch.md": arch,
    "prompts/critic.md": critic,
    "prompts/security.md": security,
    ...promptsOf("seal", "build", "harden"),
  },
  recon: {
    "recon.yaml": recon,
    "prompts/recon-profile.md": profile,
    "prompts/recon-threats.md": threats,
    "prompts/recon-sandbox.md": sandbox,
    "schemas/analysis-plan.yaml": analysisPlan,
  },
};

/** The names of the built-in pipelines. */
export const BUILTINS: string[] = Object.keys(BUILTIN_FILES);

/** The agents that built-in pipelines name. `agentFor` says what each means until it is defined. */
export const ROLES: string[] = [
  ...["product", "architect", "sealer", "builder", "reviewer", "analyst"],
  ...["sealer2", "builder2", "expert"],
];

/** An embedded file, to be read by the same code as a person's own. */
export function builtinFile(path: string): File {
  return {
    name: `built-in ${path}`,
    read: () => Object.values(BUILTIN_FILES).find((files) => path in files)![path],
    sibling: builtinFile,
  };
}
