import * as z from "zod";

/** True or false, also as YAML 1.1 spelt them. */
export const yesOrNo = z.union([
  z.boolean(),
  z.string().regex(/^(?:true|false|[Yy]es|[Nn]o|[Oo]n|[Oo]ff)$/, "must be true or false")
    .transform((word) => /^(?:true|yes|on)$/i.test(word)),
]);
