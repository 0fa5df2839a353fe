/** The process exit codes. Scripts depend on them. */
export const EXIT = { ok: 0, failed: 1, usage: 2, waiting: 3, discarded: 4, interrupted: 130 } as const;

/** An expected problem. Its message says what happened, where, and what to do next, and is shown as it is. */
export class GatehouseError extends Error {
  readonly exitCode: number = EXIT.failed;
}

/** Wrong usage or configuration: the command changed nothing. */
export class UsageError extends GatehouseError {
  override readonly exitCode: number = EXIT.usage;
}

/** The `code` of a system error, such as `ENOENT`. */
export function errorCode(error: unknown): string | undefined {
  const code = (error as { code?: unknown } | null)?.code;
  return typeof code === "string" ? code : undefined;
}

const REMEDIES: Record<string, string> = {
  ENOSPC: "The disk is full. Free some space and try again.",
  EDQUOT: "The disk quota is used up. Free some space and try again.",
  EROFS: "The file system is read-only. Make it writable, or set GATEHOUSE_HOME to a folder that is.",
  EACCES: "Check its permissions, or set GATEHOUSE_HOME to a folder that you can write.",
};

/** A message for a person about anything thrown; never a stack trace. */
export function describeError(error: unknown): string {
  const message = error instanceof Error ? error.message : String(error);
  const remedy = REMEDIES[errorCode(error) ?? ""];
  return remedy ? `${message}\n${remedy}` : message;
}
