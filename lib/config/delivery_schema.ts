import * as z from "zod";
import { shellCommand, text } from "./fields.ts";
import { RUN_PLACEHOLDER } from "./settings.ts";

const branch = text.refine(
  (name) => !name.replace(RUN_PLACEHOLDER, "").includes("{{"),
  "can hold only the placeholder {{run}}",
).refine(
  (name) => !/[\s~^:?*[\\]|\.\.|\/\/|^[-/.]|[/.]$/.test(name.replace(RUN_PLACEHOLDER, "run")),
  'is not a name that git takes for a branch; write something like "agent/{{run}}"',
).refine((name) => !/^gatehouse(\/|$)/.test(name), "must not start with gatehouse/, which the runs' own branches do");

/** The value of `delivery`. */
export const deliverySchema = z.strictObject({
  branch: branch.describe("The new branch that Approve commits to, in place of merging. {{run}} is the run's id."),
  push: text.describe("The remote to which that branch is pushed."),
  then: shellCommand.describe("A shell command to run after the push, such as one that opens a pull request."),
}).partial();
