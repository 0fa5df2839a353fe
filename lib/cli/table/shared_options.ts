import type { OptionEntry } from "../usage/entry.ts";

/** The built-in pipelines, for a shell to offer. */
export const PIPELINES = ["full", "express", "quick", "factory", "recon"];

/** The kinds of agent, for a shell to offer. */
export const AGENTS = ["opencode", "claude", "codex", "copilot", "gemini"];

/** Chooses the run that a command is about. */
export const RUN: OptionEntry = ["--run <id>", "the run (default: the unfinished one, else the latest)"];

/** For a command that prints a run's events. */
export const EVENTS: OptionEntry = ["--json", "print events as JSON lines"];

/** For a command that sets a run to work. */
export const FRONT: OptionEntry[] = [["--detach", "go on in the background, and exit at once"], EVENTS];

/** For a command that cannot be undone. */
export const YES: OptionEntry = ["-y, --yes", "do not ask for confirmation on a terminal"];
