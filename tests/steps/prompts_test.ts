import assert from "node:assert/strict";
import * as fc from "fast-check";
import { RUNNERS } from "../../lib/evidence/runners/table.ts";
import { fitPrompt } from "../../lib/steps/fit_prompt.ts";
import { turnPrompt } from "../../lib/steps/prompts.ts";
import { describeSuite } from "../../lib/steps/seal.ts";
import { fenced, paragraphs } from "../../lib/text/format.ts";

const NOTE = /\[Cut here.* lines (\d+) to (\d+) of `whole\.txt`.*\]/g;
const numbered = (word, length) => Array.from({ length }, (_, index) => `${word} ${index}`).join("\n");

Deno.test("long sections share the room, short ones stay whole, and a cut stands outside the fence", () => {
  const rules = `## Rules\n\n${numbered("rule", 100)}`;
  const prompt = paragraphs(numbered("goal", 5000), rules, "## The change", fenced(numbered("## line", 5000)), "Go.");
  const fitted = fitPrompt(prompt, 12_000, "whole.txt");
  assert(fitted.length > 11_000 && fitted.includes(rules));
  assert.match(
    fitted,
    /^goal 0\n[^]*\d\n\n\[Cut.*\n\ngoal \d+\n[^]*\d\n```\n\n\[Cut.*\n\n```\n## line[^]*```\n\nGo\.\n$/,
  );
  assert.equal(fitPrompt(prompt, prompt.length, "whole.txt"), prompt);
});

Deno.test("any prompt is cut to its limit, and each line is either shown or named as missing", () => {
  const part = fc.oneof(
    fc.constant("## A heading"),
    fc.constantFrom("```", "````js"),
    fc.nat(3000).map((length) => numbered("ü", length)),
    fc.nat(9000).map((length) => "語".repeat(length)),
    fc.nat(300).map((length) => numbered("## Task", length)),
  );
  const holds = fc.property(
    fc.array(part, { maxLength: 12 }),
    fc.integer({ min: 12_000, max: 40_000 }),
    (parts, limit) => {
      const lines = parts.join("\n").split("\n").map((line, index) =>
        line.startsWith("`") ? line : `${line} (${index})`
      );
      const fitted = fitPrompt(lines.join("\n"), limit, "whole.txt");
      assert(Buffer.byteLength(fitted) <= limit && !fitted.includes("\uFFFD"));
      const [shown, cuts] = [new Set(fitted.split("\n")), [...fitted.matchAll(NOTE)]];
      lines.forEach((line, index) => {
        const isNamed = cuts.some(([, first, last]) => index + 1 >= Number(first) && index + 1 <= Number(last));
        assert(line.startsWith("`") || shown.has(line) !== isNamed, `line ${index + 1}`);
      });
    },
  );
  fc.assert(holds, { seed: 1, numRuns: 60 });
});

Deno.test("a Modify says each answer and its feedback once, and says who earlier feedback was for", async () => {
  const answer = "Question: Sorted?\nThe person's answer, in place of what was assumed: No";
  const directions = [["Use", ["prd"]], ["Be brief", ["build"]], [answer, []], ["Use tabs", ["build"]]]
    .map(([text, steps]) => ({ text, steps }));
  const prompt = await turnPrompt({ speaker: { step: { id: "build" } } }, {
    reason: "modify",
    round: { reason: "modify", steering: [], open: null },
    request: { reason: "modify", text: `Use tabs\n\n${answer}`, follows: null },
    inSession: true,
    findings: [],
    brief: { assumptions: [], directions },
  });
  for (const text of [answer, "Use tabs"]) assert.equal(prompt.split(text).length, 2, text);
  assert.match(prompt, /To the agent of step prd.*\n```\nUse\n[^]*To you:\n```\nBe brief\n[^]*## Feedback/);
});

Deno.test("the sealer hears of reports only where its runner needs one, or is not known", () => {
  const told = RUNNERS.filter((runner) => /JUnit XML|`report`/.test(describeSuite([runner], undefined)));
  assert.deepEqual(told.map(({ name }) => name), ["PHPUnit"]);
  assert.match(describeSuite([], undefined), /`report`[^]*ok - NAME/);
});
