import { applying, type Claim } from "../../evidence/evidence.ts";
import type { PlannedPhase } from "../../run/plan.ts";
import { nodeState } from "../../run/state.ts";
import { stepNodes } from "../../run/tree.ts";
import { listSome } from "../../text/format.ts";
import type { Run } from "../run.ts";

const LISTED = 8;

/** How the contests in these phases came out. Delivery leaves out the figures, which later work has outdated. */
export function rankingClaims({ state }: Run, phases: PlannedPhase[], atDelivery: boolean): Claim[] {
  const isRevised = (attempt: string, ranked: string | null): boolean => {
    const { progress } = nodeState(state, attempt);
    return progress.is === "done" && progress.to !== ranked;
  };
  return stepNodes(phases).flatMap(({ id }) => {
    const { ranking } = nodeState(state, id);
    if (!ranking) return [];
    const { chosen, entries, failed_by_all } = ranking;
    const places = entries.map(({ attempt, commit, summary }, index) => [
      `${index + 1}. ${attempt}${attempt === chosen ? " (chosen)" : ""}`,
      isRevised(`${id}@${attempt}`, commit) ? `before it was revised, ${summary}` : summary,
    ]);
    const other = entries.find(({ attempt, commit }) => attempt !== chosen && commit !== null)?.attempt;
    const advice = other && !ranking.outdated &&
      { "To read another": `gatehouse diff --agent ${other}`, "To take it": `gatehouse pick ${other}` };
    return [{
      rows: atDelivery
        ? { "Built by": `${chosen} (1 of ${entries.length} attempts)`, ...advice }
        : { ...Object.fromEntries(places), ...advice },
      flags: applying([
        failed_by_all.length > 0 && {
          kind: "concern",
          path: "",
          message: `${id}: every builder failed ${
            listSome(failed_by_all, LISTED)
          }; the test or the requirements may be wrong`,
        },
      ]),
    }];
  });
}
