import type { Finding } from "../../contracts/contract.ts";

/** The options of `gatehouse check`. */
export interface CheckOptions {
  config?: string;
  pipeline?: string;
  step?: string;
  heading?: string[];
  fix?: boolean;
  json?: boolean;
  /** False leaves out the steps' `checks` commands. */
  checks?: boolean;
}

/** What `gatehouse check` looked at, changed and found. */
export interface Report {
  files: number;
  commands: number;
  fixed: string[];
  findings: Finding[];
  warnings: string[];
}
