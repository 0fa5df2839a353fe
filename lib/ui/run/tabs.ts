import { literalPath } from "../../contracts/glob.ts";
import { GatehouseError } from "../../errors.ts";
import { type DiffScope, isFinished, type RunStatus } from "../../run/status.ts";
import type { RunHandle } from "../status/run_handle.ts";

/** One of the things that Tab goes through in a review. `key` names it in the bookmark. */
export type Tab =
  & { label: string; key: string }
  & ({ scope: DiffScope | { from: string; to: string } } | { path: string });

const SCOPES: Record<DiffScope, string> = { since: "Since last look", phase: "This phase", run: "Whole run" };

/** The diff's scopes, with the most useful one first, and then the attempts of the builders that were not chosen. */
export function diffTabs(state: RunStatus, { waiting }: Pick<RunStatus, "waiting">): Tab[] {
  const { checkpoints, diff_from } = state;
  const modified = diff_from.since !== null && checkpoints[`${waiting?.checkpoint}`]?.status === "modified";
  const scopes: DiffScope[] = isFinished(state)
    ? ["run"]
    : [...modified ? ["since" as const] : [], ...waiting?.delivery ? [] : ["phase" as const], "run"];
  const own = scopes.map((scope): Tab => ({
    scope,
    label: SCOPES[scope],
    key: scope === "run" ? scope : `${scope} ${diff_from[scope]}`,
  }));
  const others = isFinished(state) ? [] : state.candidates.filter(({ chosen }) => !chosen);
  return own.concat(
    others.flatMap(({ agent, from, to }) =>
      to === null ? [] : [{ scope: { from, to }, label: attemptLabel(agent), key: `attempt ${to}` }]
    ),
  );
}

/** The name of the tab that shows that builder's attempt. */
export function attemptLabel(agent: string): string {
  return `Attempt by ${agent}`;
}

/** The artifacts, as tabs. */
export async function artifactTabs(handle: RunHandle, state: RunStatus): Promise<Tab[]> {
  return (await listArtifacts(handle, state)).map((path) => ({ path, label: path, key: `artifact ${path}` }));
}

/** The artifacts, of which there is at least one. Those that a finding misses come first: they can be written by hand. */
export async function listArtifacts(handle: RunHandle, state: RunStatus): Promise<string[]> {
  const { failure, waiting } = state;
  const missing = (waiting?.panel.findings ?? failure?.findings ?? [])
    .filter(({ rule, path }) => rule === "missing" && literalPath(path) !== null);
  const artifacts = [...new Set([...missing.map(({ path }) => path), ...await handle.artifacts()])];
  if (artifacts.length === 0) throw new GatehouseError(`This run has no artifacts${isFinished(state) ? "" : " yet"}.`);
  return artifacts;
}
