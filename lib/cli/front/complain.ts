import { describeError } from "../../errors.ts";
import { sanitize } from "../../text/sanitize.ts";

/** Tells the person of an error, on standard error and with no stack trace. */
export function complain(error: unknown): void {
  console.error("%s", `gatehouse: ${sanitize(describeError(error))}`);
}
