import type { Claim, Flag } from "../../evidence/evidence.ts";
import { placeNamedIn } from "../../evidence/flags/concerns.ts";
import type { Panel } from "../../run/panel.ts";
import type { PlannedPhase } from "../../run/plan.ts";
import { nodeState } from "../../run/state.ts";
import { begunIn } from "../artifacts.ts";
import type { Run } from "../run.ts";

// What the agents have said for themselves.

const LAST_SPEAKERS = 20;

/** The concerns of the steps of these phases. One that names one of the changed `paths` is placed there. */
export function concernsClaim(run: Run, phases: PlannedPhase[], paths: string[]): Claim {
  const flags = new Map<string, Flag>();
  for (const { id, item } of begunIn(run, phases)) {
    for (const text of nodeState(run.state, id).concerns) {
      const flag = { kind: "concern", ...placeNamedIn(text, paths), message: `${id}: ${text}` };
      // A step that continues another's session may repeat its concerns.
      if (!flags.has(`${item} ${text}`)) flags.set(`${item} ${text}`, flag);
    }
  }
  return { flags: [...flags.values()] };
}

/** What each step of these phases said at the end of its last turn. */
export function lastWords(run: Run, phases: PlannedPhase[]): NonNullable<Panel["last_words"]> {
  return begunIn(run, phases).map(({ id }) => ({
    step: id,
    text: run.clean(nodeState(run.state, id).last_words).trim(),
  }))
    .filter(({ text }) => text !== "").slice(-LAST_SPEAKERS);
}
