import type { RunHandle } from "../status/run_handle.ts";
import type { Display } from "../terminal/display.ts";
import type { RunModel } from "./model.ts";

/** The run's page, as those see it who carry out effects for it. */
export interface Stage {
  readonly handle: RunHandle;
  readonly display: Display;
  /** Fires when the person has left the page. */
  readonly left: AbortSignal;
  /** The model as it is now. After every `await` it may be another. */
  model(): RunModel;
  change(change: (model: RunModel) => RunModel): void;
  /** Shows a notice until the next key. */
  tell(text: string): void;
  /** Draws what came of `work` when it has settled. If it fails, the person is told why. */
  follow(work: Promise<void>): void;
  /** Does `work` while keys wait for their turn. */
  holdingKeys(doing: string, work: () => Promise<void>): Promise<void>;
  /** Looks at the run now. */
  poll(): void;
}
