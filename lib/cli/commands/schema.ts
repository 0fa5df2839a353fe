import * as z from "zod";
import { phasesSchema } from "../../config/phases_schema.ts";
import { settingsSchema } from "../../config/settings_schema.ts";
import { EXIT } from "../../errors.ts";

/** `gatehouse schema`: prints the JSON Schema of gatehouse.yaml, made from the schemas that check it. */
export function schema(): number {
  const whole = settingsSchema.extend({ phases: phasesSchema.optional() });
  const json = { title: "gatehouse.yaml", ...z.toJSONSchema(whole, { io: "input" }), patternProperties: { "^x-": {} } };
  process.stdout.write(JSON.stringify(json, null, 2) + "\n");
  return EXIT.ok;
}
