import type { Runner } from "../../evidence/runners/table.ts";
import { paragraphs } from "../shared/prompts.ts";
import { SUITE_FILE, suiteSchema } from "./suite.ts";

const SCRIPT = { command: "sh test/sealed.sh", tests: ["joins_words", "rejects_empty_input"] };

const COMPILING =
  "A test of something that does not exist yet will not compile, and that counts as failing. Call the " +
  "new code directly, and do not work around the compiler. To check that the rest compiles, put a stub into a file " +
  "that already exists: such edits are thrown away.";

/** What the sealer is told about `suite.yaml`: the keys of its schema, and examples for the project's `runners` only. */
export function describeSuite(runners: Runner[], projectTest: string | undefined): string {
  const [{ command, tests } = SCRIPT, ...others] = runners.map(({ example }) => example);
  const advice = new Set(runners.flatMap(({ example }) => example.advice ?? []));
  const names = runners.map(({ name }) => `\`${name}\``).join(", ");
  return paragraphs(
    "## The suite",
    "A program checks your files when you stop, by running your command on the code as it is now.",
    projectTest && `The project's own tests run with \`${projectTest}\`.`,
    runners.some(({ compiles }) => compiles) && COMPILING,
    `Last, write \`${SUITE_FILE}\` at the repository's root, with these keys:`,
    Object.entries(suiteSchema.shape).map(([key, field]) => `- \`${key}\`: ${field.description}`).join("\n"),
    "An example from another project:",
    [
      "```yaml",
      `command: ${command}`,
      `tests: [${tests.join(", ")}]`,
      "interface: |",
      "  (The file, and the exact declaration of the function slugify.) An empty title is an error.",
      "```",
    ].join("\n"),
    ...others.map((other) => `This would work too: \`${other.command}\``),
    ...advice,
    `The results of ${names || "the common test runners"} are read as they are. Any other command ` +
      "must write JUnit XML, or print `ok - NAME` or `not ok - NAME` for each test, and `# WHY` after a failure.",
  );
}
