import type { Claim } from "../../evidence/evidence.ts";
import type { ChangedFile } from "../../evidence/flags/change.ts";
import type { Run } from "../run.ts";

/** The change that is being examined for flags. */
export interface Subject {
  run: Run;
  /** The phase on whose behalf commands run. */
  step: string;
  /** The commits before and after it. */
  from: string;
  to: string;
  /** Its files, without the run's own documents. */
  files: ChangedFile[];
  isTest(path: string): boolean;
  /** How the open tests went on it, if a step has run them. */
  tested: Claim["tests"];
  /** The commit or tree on which they last ran; `from` if they have not. */
  testedAt: string;
}
