import type * as z from "zod/mini";
import { UsageError } from "../errors.ts";
import { FORMAT_VERSION } from "../run/status.ts";

/** Throws if the file at `path` has a version that this release does not know. */
export function refuseNewer(path: string, version: unknown): void {
  if (typeof version !== "number" || version <= FORMAT_VERSION) return;
  throw new UsageError(
    `${path} has format version ${version}, from a newer Gatehouse; this one reads up to version ${FORMAT_VERSION}. ` +
      "Upgrade Gatehouse to open that run.",
  );
}

/** Stored data as `schema` reads it. Throws an error that names the first field which is wrong. */
export function parsed<Value>(schema: z.ZodMiniType<Value>, data: unknown): Value {
  const result = schema.safeParse(data);
  if (result.success) return result.data;
  throw new Error(`"${result.error.issues[0].path.join(".")}" is missing or of the wrong type.`);
}
