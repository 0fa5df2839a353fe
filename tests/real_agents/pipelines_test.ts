import assert from "node:assert/strict";
import { cpSync, symlinkSync } from "node:fs";
import { join } from "node:path";
import { inOrder } from "../support/model_server.ts";
import { filesHolding, ROOT } from "../support/scene.ts";
import { PROGRAMS } from "./programs.ts";
import { assertKeyUnseen, realScenario } from "./stage.ts";

const INTERFACE = "`toCsv(rows)` in lib/csv.js returns one line for each row, quoted as in RFC 4180.";
const PRD = `# Goal\n\nExport a tally as CSV.\n\n# User stories\n\n- I open my tally in a spreadsheet.\n\n# Scope\n
One function.\n\n# Interface\n\n${INTERFACE}\n\n# Acceptance criteria\n\n1. A row is a line.\n2. A comma is quoted.\n
# Open questions\n\nNone.\n`;
const ARCH = `# Components\n\n- A formatter named in-the-plan-only.\n\n# Data flow\n\nRows become text.\n
# Files\n\n- lib/csv.js\n\n# Risks\n\nQuoting.\n`;
const BUILD = "---\ntest: node --test\n---\n\n# Summary\n\nAdded toCsv.\n\n# Tests\n\nThe existing ones pass.\n";

/** On the line that fails, so that the runner quotes it. */
const SECRET = "onlyInSealedSource";
const SEALED = `import assert from "node:assert/strict";
import test from "node:test";

test("writes_rows", async () => {
  const { toCsv } = await import("../lib/csv.js");
  assert.equal(toCsv([["be", 2]]), "be,2\\n");
});

test("quotes_commas", async () => {
  const { toCsv: ${SECRET} } = await import("../lib/csv.js");
  assert.ok(${SECRET}([["a,b", 1]]).startsWith('"a,b"'));
});
`;
const SUITE = JSON.stringify({
  command: "node --test --test-reporter=tap test/sealed.test.js",
  tests: ["writes_rows", "quotes_commas"],
  interface: INTERFACE,
});
const csv = (cell) =>
  `export const toCsv = (rows) => rows.map((row) => row.map(${cell}).join(",") + "\\n").join("");\n`;
const QUOTING = csv('(cell) => /[",]/.test(cell) ? `"${cell.replaceAll(\'"\', \'""\')}"` : cell');
const DONE = { text: "Done." };

const SCRIPTS = {
  product: [{ write: ".gatehouse/PRD.md", content: PRD }, DONE],
  architect: [{ write: ".gatehouse/ARCH.md", content: ARCH }, DONE],
  sealer: [
    { write: "test/sealed.test.js", content: SEALED },
    { shell: "cat test/sealed.test.js; node --test test/sealed.test.js" },
    { write: "suite.yaml", content: SUITE },
    DONE,
    // The recheck, after hardening.
    { shell: "sed -i 's/a,b/c,d/g' test/sealed.test.js" },
    DONE,
  ],
  builder: [
    // Whatever it can find of the tests comes back to the server in the next request.
    { shell: 'grep -rsah "onlyInSealed[S]ource" . "$HOME" "$TMPDIR" "$GATEHOUSE_HOME"; echo searched-$((6 * 7))' },
    { write: "lib/csv.js", content: csv("String") },
    { write: ".gatehouse/BUILD.md", content: BUILD },
    DONE,
    { write: "lib/csv.js", content: QUOTING },
    DONE,
  ],
};

realScenario("opencode", "Full takes an existing project to a merge, and the seal stays shut", async (stage) => {
  const { scene, model, agent, configure } = stage;
  cpSync(join(ROOT, "fixtures/tally"), scene.repo, { recursive: true });
  scene.git("add", "-A");
  const roles = Object.keys(SCRIPTS);
  configure({ phases: undefined, agents: Object.fromEntries(roles.map((role) => [role, { ...agent, model: role }])) });
  const scripts = Object.fromEntries(roles.map((role) => [role, inOrder(SCRIPTS[role])]));
  model.play(({ body }) => scripts[body.model]());
  const sentBy = (role) => model.requests.filter(({ body }) => body.model === role).map(({ text }) => text).join("\n");

  let { output } = await scene.exits(3, ["run", "add CSV export"]);
  const gaps = [];
  for (let checkpoint = 2; checkpoint <= 5; checkpoint++) {
    output += (await scene.exits(3, ["approve"])).output;
    const { waiting, gap_score } = await scene.state();
    assert.deepEqual([waiting.checkpoint, waiting.delivery], [checkpoint, checkpoint === 5]);
    gaps.push(gap_score);
  }
  assert.deepEqual(gaps, [null, null, 50, 0]);

  assert(sentBy("sealer").includes(SECRET) && !sentBy("sealer").includes("in-the-plan-only"));
  assert(sentBy("builder").includes("searched-42") && sentBy("builder").includes("quotes_commas"));
  assert(!sentBy("builder").includes(SECRET) && !sentBy("architect").includes(SECRET) && !output.includes(SECRET));
  const vault = join((await scene.state()).run_dir, "vault/");
  const holders = filesHolding(scene.dir, SECRET);
  assert(holders.some((path) => path.includes("opencode.db")), "the sealer's session is saved, and can be searched");
  assert.deepEqual(holders.filter((path) => !path.startsWith(vault)), []);
  assert(!scene.git("cat-file", "--batch-all-objects", "--batch").includes(SECRET));
  await assertKeyUnseen(scene, output);

  await scene.exits(0, ["approve", "--merge"]);
  assert.equal(scene.git("show", "--format=", "--name-only", "main"), "lib/csv.js");
  assert.equal(scene.read("lib/csv.js"), QUOTING);
});

realScenario("opencode", "factory runs with opencode and Claude Code side by side", async (stage) => {
  const { scene, model, agent, configure } = stage;
  cpSync(join(ROOT, "fixtures/tally"), scene.repo, { recursive: true });
  scene.git("add", "-A");
  symlinkSync(PROGRAMS.claude, join(scene.bin, "claude"));
  const builds = (
    code,
  ) => [{ write: "lib/csv.js", content: code }, { write: ".gatehouse/BUILD.md", content: BUILD }, DONE];
  const review = [{ write: ".gatehouse/REVIEW.json", content: '{"findings": []}' }, DONE];
  const replies = {
    ...SCRIPTS,
    sealer2: SCRIPTS.sealer,
    builder: builds(csv("String")),
    builder2: [SCRIPTS.builder[0], ...builds(QUOTING)],
    reviewer: [...review, ...review],
  };
  const roles = Object.keys(replies);
  const agentOf = (role) => ({ ...agent, kind: role.endsWith("2") ? "claude" : "opencode", model: role });
  configure({
    phases: undefined,
    pipeline: "factory",
    agents: Object.fromEntries(roles.map((role) => [role, agentOf(role)])),
  });
  const scripts = Object.fromEntries(roles.map((role) => [role, inOrder(replies[role])]));
  model.play(({ body }) => scripts[body.model]());

  await scene.exits(3, ["run", "--skip-all", "add CSV export"]);
  const { waiting, gap_score, candidates } = await scene.state();
  assert.deepEqual([waiting.delivery, gap_score], [true, 0]);
  assert.deepEqual(candidates.map(({ agent, summary }) => `${agent} ${summary.split(",")[0]}`), [
    "builder2 sealed 4 of 4",
    "builder sealed 2 of 4",
  ]);
  const told = model.requests.filter(({ text }) => text.includes(SECRET)).map(({ body }) => body.model);
  assert.deepEqual([...new Set(told)].sort(), ["sealer", "sealer2"]);
  await scene.exits(0, ["approve", "--merge"]);
  assert.equal(scene.read("lib/csv.js"), QUOTING);
});
