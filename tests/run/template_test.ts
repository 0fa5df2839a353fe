import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import { literalPath } from "../../lib/contracts/glob.ts";
import { fill, forItem, shellTemplate } from "../../lib/run/pipeline.ts";
import { load, stepWith } from "../config/support/project.ts";

Deno.test("a value that looks like a placeholder stays text, and so do other braces", () => {
  assert.equal(fill("{{ goal }} {{item}} {{user}}", { goal: "{{item}} $&", item: "a" }), "{{item}} $& a {{user}}");
});

Deno.test("a goal reaches a shell command as one piece of text, wherever it stands", () => {
  const goal = `it's  "$(echo no)" \`echo no\` *; \\ $HOME`;
  const commands = [
    "printf %s {{goal}}",
    'printf %s "{{goal}}"',
    "printf %s '{{goal}}'",
    `printf %s "$(printf %s {{goal}})"`,
    "# it's a comment\nprintf %s {{goal}}",
    "cat <<END\n{{goal}}\nEND",
    "cat <<'END' >/dev/null\nit's\nEND\nprintf %s {{goal}}",
  ];
  for (const command of commands) {
    const env = { PATH: "/usr/bin:/bin", GATEHOUSE_GOAL: goal };
    assert.equal(
      execFileSync("sh", ["-c", shellTemplate(command)], { env, encoding: "utf8" }).trimEnd(),
      goal,
      command,
    );
  }
});

Deno.test("an item's name is never read as a glob", () => {
  const { pipeline } = load(stepWith("for_each: f/*", "inputs: '{{item}}'", "artifacts: 'r/{{item_stem}}.md'"));
  const { inputs, contract } = forItem(pipeline.phases[0].steps[0], "f/why? [a-z].txt");
  assert.deepEqual([inputs[0], contract.artifacts[0].path].map(literalPath), ["f/why? [a-z].txt", "r/why? [a-z].md"]);
});
