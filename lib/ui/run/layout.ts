import type { Viewport } from "../widgets/blocks.ts";
import { WIDE } from "../widgets/frame.ts";
import type { RunModel } from "./model.ts";

const LEAST_WIDTH_WITH_RAIL = 76;
const LEAST_HEIGHT_WITH_RAIL = 8;
const LEAST_HEIGHT_WITH_STRIP = 15;

/** How the run's own page shares `area`: the phases as a rail, as a one-row strip or not at all, and the rest. */
export function layOut({ state }: RunModel, area: Viewport): { rail: number; strip: boolean; main: Viewport } {
  const { width, height } = area;
  const least = state.status === "running" ? LEAST_WIDTH_WITH_RAIL : WIDE;
  const rail = width < least || height < LEAST_HEIGHT_WITH_RAIL ? 0 : width >= WIDE ? 34 : 29;
  const strip = rail === 0 && height >= LEAST_HEIGHT_WITH_STRIP;
  return { rail, strip, main: { width: width - rail, height: height - Number(strip) } };
}
