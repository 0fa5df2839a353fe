import assert from "node:assert/strict";
import { describeContract, describeFindings } from "../../lib/contracts/describe.ts";
import { validateArtifacts } from "../../lib/contracts/validate.ts";
import { artifact, inFolder } from "./support/folder.ts";

Deno.test("the first prompt states every rule that will be validated", () => {
  const text = describeContract({
    artifacts: [
      artifact("model.md", { headings: [["## Paths", { min_items: 3, forbid: ["TBD"] }]], forbid: ["TODO"] }),
      artifact("f/*.md", { min_count: 2, frontmatter: { required: ["status"] } }),
      artifact("plan.yml", { min_count: 0, schema: { required: ["units"] } }),
    ],
    writes: ["notes/**"],
    checks: ["make lint"],
  });
  const rules = ["`model.md`", "`## Paths` (at least 3 items", "`TBD`", "`TODO`", "At least 2 files matching `f/*.md`"];
  for (const rule of [...rules, '["status"]', "`plan.yml` (optional)", '["units"]', "`notes/**`", "`make lint`"]) {
    assert.ok(text.includes(rule), `${rule} is not in:\n${text}`);
  }
  assert.equal(describeContract({ artifacts: [], checks: [] }), "");
});

Deno.test("10,000 findings make a short repair prompt that still shows the rare one", () => {
  const artifacts = [artifact("plan.yml", { schema: { items: { type: "integer" } } }), artifact("model.md")];
  const { findings } = inFolder(
    { "plan.yml": "- x\n".repeat(10_000) },
    (root) => validateArtifacts(root, artifacts, null),
  );
  assert.equal(findings.length, 10_001);
  const text = describeFindings(findings);
  assert.ok(text.length < 8500, `${text.length} characters`);
  assert.match(text, /^- plan.yml:1: \[0\]: found "x"/);
  assert.match(text, /model.md: the file does not exist/);
  assert.match(text, /and 9961 more \(schema\)/);
});

Deno.test("a check's long output keeps its command and its end, without escape sequences", () => {
  const message = `\`make\` exited with 2:\n${"noise\n".repeat(50_000)}\x1b[31mthe cause`;
  const text = describeFindings(Array.from({ length: 100 }, () => ({ path: "", line: null, rule: "check", message })));
  assert.ok(text.length < 8500, `${text.length} characters`);
  assert.match(text, /^- `make` exited with 2:[^]*\n {2}the cause \[check\]/);
});
