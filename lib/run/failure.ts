import type { Finding } from "../contracts/contract.ts";
import { EXIT, GatehouseError } from "../errors.ts";

/** The run cannot go on without a person. Everything is kept, and `resume` tries again. */
export class Failure extends GatehouseError {
  constructor(message: string, readonly findings: Finding[] = [], readonly lastWords: string = "") {
    super(message);
  }
}

/** A step's repairs were used up, and findings are left. */
export class Unrepaired extends Failure {}

/** A signal or `stop` ended the work. */
export class Interrupted extends GatehouseError {
  override readonly exitCode: number = EXIT.interrupted;

  constructor() {
    super("interrupted");
  }
}

/** Whether the error says that the work was stopped, and not that it went wrong. */
export function isInterruption(error: unknown): boolean {
  return error instanceof GatehouseError && error.exitCode === EXIT.interrupted;
}
