import assert from "node:assert/strict";
import { Buffer } from "node:buffer";
import * as fc from "fast-check";
import { UsageError } from "../../lib/errors.ts";
import { hasTasks, readTaskList, splitTag, tick } from "../../lib/plans/task_list.ts";

const SPEC_KIT = `# Tasks: Café menu

Prices are in cents.

## Phase 1: Setup

- [X] T001 Create the folders
- [x] T002 [P] Add a linter

## Phase 2: User Story 1 - Browse (Priority: P1)

### Tests

- [ ] T003 [P] [US1] Test the list

### Implementation

- [ ] T004 [US1] Show the list

## Notes

- [ ] Every task names a file
`;

const OPEN_SPEC = `## 1. Storage
- [x] 1.1 Add the table
- [ ] 1.2 Migrate
  - [ ] 1.2.1 Back up first

## 2. Commands
- [ ] 2.1 Add \`list\`
`;

const HEADED = `# Export plan

### Task 1: Write \`toCsv\`

- [ ] **Step 1: Write the test**
- [ ] **Step 2: Make it pass**

### Task 2: Document it

Add a page.

## Risks

Large files.
`;

const KIRO = `# Implementation Plan

- [x] 1. Set up
  - _Requirements: 1.1_

- [-] 2. Models
- [ ] 2.1 Add User
  - Validate the name
- [ ]* 2.2 Test User

- [ ] 3. Routes
  - [ ] 3.1 Add login

- [ ]* 4. Benchmarks
`;

const CHECKLIST = `# To do

- [ ] Buy a domain
  - [ ] Compare prices
- [x] Draw a logo
- [ ] Write the **first** post
`;

const json = (value) => JSON.stringify(value, null, 2) + "\n";

const RALPH = json({
  project: "Café",
  userStories: [
    { id: "US-1", title: "Pay", acceptanceCriteria: ["Cards work"], priority: 10, passes: false },
    { id: "US-2", title: "Order", priority: 2, passes: false },
    { id: "US-3", title: "Browse", priority: 1, passes: true },
  ],
});

const TASKS = [
  { id: 1, title: "Deploy", status: "pending", dependencies: ["2.1", 99] },
  { id: "2", title: "Build", status: "in-progress", dependencies: [3], subtasks: [{ id: 1, title: "Compile" }] },
  { id: 3, title: "Design", status: "done", dependencies: [] },
  { id: 4, title: "Translate", status: "deferred" },
];
const TAGGED = json({ master: { tasks: TASKS }, search: { tasks: [{ id: 1, title: "Index", status: "pending" }] } });

/** Each format's name, a plan, and the titles of its tasks, with "✓" before those that are done. */
const PLANS = [
  ["spec-kit", SPEC_KIT, ["✓ Phase 1: Setup", "Phase 2: User Story 1 - Browse (Priority: P1)"]],
  ["OpenSpec", OPEN_SPEC, ["1. Storage", "2. Commands"]],
  ["Task N", HEADED, ["Task 1: Write toCsv", "Task 2: Document it"]],
  ["Kiro", KIRO, ["✓ 1. Set up", "2. Models", "3. Routes", "✓ 4. Benchmarks (optional)"]],
  ["checklist", CHECKLIST, ["Buy a domain", "✓ Draw a logo", "Write the first post"]],
  ["ralph", RALPH, ["✓ Browse", "Order", "Pay"]],
  ["Taskmaster", json({ tasks: TASKS }), ["✓ Design", "Build", "Deploy", "✓ Translate"]],
];

const SAVED = {
  "UTF-8": (text) => Buffer.from(text),
  "CRLF": (text) => Buffer.from(text.replaceAll("\n", "\r\n")),
  "a BOM": (text) => Buffer.from("\ufeff" + text),
  "UTF-16LE": (text) => Buffer.from("\ufeff" + text.replaceAll("\n", "\r\n"), "utf16le"),
  "UTF-16BE": (text) => Buffer.from("\ufeff" + text, "utf16le").swap16(),
};

const pathOf = (text) => text.startsWith("{") ? "plan.json" : "plan.md";
const read = (text, tag?) => readTaskList(pathOf(text), Buffer.from(text), tag);
const titles = (text, tag?) => read(text, tag).tasks.map(({ title, done }) => done ? `✓ ${title}` : title);

function ticked(text, number, tag?) {
  return Buffer.from(tick(pathOf(text), Buffer.from(text), read(text, tag).tasks[number - 1].key, tag)).toString();
}

function refuses(text, message, tag?) {
  assert.throws(() => read(text, tag), (error) => error instanceof UsageError && !assert.match(error.message, message));
}

for (const [format, plan, expected] of PLANS) {
  Deno.test(`${format}: the tasks are read, however the file was saved`, () => {
    assert.deepEqual(titles(plan), expected);
    for (const [how, save] of Object.entries(SAVED)) {
      assert.deepEqual(readTaskList(pathOf(plan), save(plan)), read(plan), how);
    }
    for (const bullet of ["* ", "+ ", "• ", "-\t", "-\u00a0", "1. "]) {
      assert.deepEqual(titles(plan.replaceAll("- [", `${bullet}[`)), expected, bullet);
    }
  });
}

Deno.test("a task has its own text, and the rest is context", () => {
  const { context, tasks } = read(HEADED);
  assert.equal(tasks[1].text, "### Task 2: Document it\n\nAdd a page.");
  assert.equal(context, "# Export plan\n\n## Risks\n\nLarge files.");
  assert.match(read(KIRO).tasks[1].text, /Validate the name\n.*2\.2 Test User\n\n.* is optional\.$/);
  assert.equal(read(RALPH).context, "- project: Café");
  assert.match(read(RALPH).tasks[2].text, /- acceptanceCriteria:\n {2}- Cards work/);
});

Deno.test("boxes and headings in code, quotes and comments are not tasks", () => {
  const example = "### Task 9: Example\n- [ ] Example\n";
  const hidden = [
    "```md\n" + example + "```",
    "~~~\n" + example + "~~~",
    "````\n```\n" + example + "```\n````",
    `<!--\n${example}-->`,
    "> - [ ] Example",
  ];
  for (const block of hidden) {
    assert.deepEqual(titles(`- [ ] One\n\n${block}\n\n- [ ] Two\n`), ["One", "Two"]);
    assert.equal(ticked(`### Task 1: A\n- [ ] a\n\n${block}\n`, 1), `### Task 1: A\n- [x] a\n\n${block}\n`);
  }
});

Deno.test("a quoted document stays in its task, though it has code blocks of its own", () => {
  const quoted = "```markdown\n# Guide\n\n```sh\nmake\n```\n\n## Use\n\nType:\n```\nrun\n```\n\n- [ ] Example\n```";
  const first = `### Task 1: Guide\n\n- [ ] Write\n\n${quoted}\n\n- [ ] Commit`;
  const plan = `${first}\n\n### Task 2: Ship\n\n- [ ] Tag\n`;
  assert.deepEqual(titles(plan), ["Task 1: Guide", "Task 2: Ship"]);
  assert.equal(read(plan).tasks[0].text, first);
  assert.equal(ticked(plan, 1), plan.replace("[ ] Write", "[x] Write").replace("[ ] Commit", "[x] Commit"));
});

Deno.test("a quoted document whose fences do not pair up ends at its first closing fence", () => {
  for (const quoted of ["```md\nText\n\n```", "```md\n```sh\nmake\n```"]) {
    assert.deepEqual(titles(`- [ ] One\n\n${quoted}\n- [ ] Two\n\n\`\`\`\ncode\n\`\`\`\n`), ["One", "Two"]);
  }
});

Deno.test("checks after Kiro's tasks are one task, in any language and however many", () => {
  for (const count of [2, 9]) {
    const checks = "- [ ] Lisible\n".repeat(count);
    const plan = `# Plan\n\n## Travail\n\n- [ ] 1. A\n- [ ] 2. B\n- [ ] 3. C\n\n## À vérifier\n\n${checks}`;
    assert.deepEqual(titles(plan), ["1. A", "2. B", "3. C", "À vérifier"]);
  }
});

Deno.test("a key outlives renumbering, and tasks with one title have different keys", () => {
  assert.equal(read(HEADED.replace("Task 2", "Task 7")).tasks[1].key, read(HEADED).tasks[1].key);
  assert.equal(ticked("- [ ] Check\n- [ ] Check\n", 2), "- [ ] Check\n- [x] Check\n");
});

Deno.test("ticking leaves optional boxes, and tasks that are gone or have no boxes", () => {
  assert.equal(ticked(KIRO, 2), KIRO.replace("[-] 2.", "[x] 2.").replace("[ ] 2.1", "[x] 2.1"));
  assert.equal(ticked(HEADED, 2), HEADED);
  assert.deepEqual(tick("plan.md", Buffer.from(KIRO), "gone"), Buffer.from(KIRO));
});

Deno.test("ticking JSON sets one field, in the named tag", () => {
  assert.equal(ticked(RALPH, 3), RALPH.replace("false", "true"));
  assert.equal(ticked(TAGGED, 1, "search"), TAGGED.replace(/("Index",\s+"status": )"pending"/, '$1"done"'));
  assert.equal(ticked('{"userStories": [{"title": "A"}]}', 1), '{"userStories": [{"passes": true, "title": "A"}]}');
});

Deno.test("ticking changes the boxes of one task, and no other byte", () => {
  const box = fc.record({
    mark: fc.constantFrom(" ", "x", "X", "-"),
    words: fc.constantFrom("a", "é ü", "日本語", "🎉", "`[ ]`", "then [ ] too", "\u0120\u2020"),
    after: fc.constantFrom("", "\n", "  A note.\n", "  ```\n  - [ ] code\n  ```\n"),
  });
  const layouts = [
    (n) => [`## Phase ${n}: Work\n\n`, "- "],
    (n) => [`### Task ${n}: Work\n\n`, "* "],
    (n) => [`- [x] ${n}. Work\n`, "  - "],
  ];
  const savers = [...Object.values(SAVED), (text) => Buffer.from(text.replace(/[^\0-\xff]/g, "\xff"), "latin1")];
  const plan = fc.array(fc.array(box, { minLength: 1, maxLength: 4 }), { minLength: 1, maxLength: 4 });
  const choices = [plan, fc.constantFrom(...layouts), fc.constantFrom(...savers), fc.nat()];
  fc.assert(
    fc.property(...choices, (groups, layout, save, pick) => {
      const write = (done) =>
        save(
          groups.map((boxes, index) => {
            const [head, bullet] = layout(index + 1);
            return head + boxes.map(({ mark, words, after }) =>
              `${bullet}[${index === done && mark !== "X" ? "x" : mark}] ${index + 1}.1 ${words}\n${after}`
            ).join("");
          }).join("\n"),
        );
      const [before, index] = [write(-1), pick % groups.length];
      const { key } = readTaskList("plan.md", before).tasks[index];
      assert.deepEqual(tick("plan.md", before, key), write(index));
    }),
    { seed: 7, numRuns: 200 },
  );
});

Deno.test("a Taskmaster tag is named after #, unless only one has tasks", () => {
  assert.deepEqual(splitTag("tasks.json#search"), { path: "tasks.json", tag: "search" });
  assert.deepEqual(splitTag("c#/plan.md"), { path: "c#/plan.md" });
  assert.deepEqual(titles(TAGGED, "search"), ["Index"]);
  assert.equal(titles(json({ master: { tasks: [] }, next: { tasks: TASKS } })).length, 4);
  refuses(TAGGED, /several tags \(master.*search\); name one, as in plan\.json#master/);
  refuses(TAGGED, /no tag "serch" \(did you mean "search"\?\)/, "serch");
});

Deno.test("a design has tasks only under a heading that says so", () => {
  const design = "# Overview\n\n- [ ] Agree on names\n\n# Storage\n\nOne table.\n";
  const withTasks = `${design}\n# Tasks\n\n- [ ] Add the table\n`;
  assert.equal(hasTasks("ARCH.md", Buffer.from(design)), false);
  assert.equal(hasTasks("ARCH.md", Buffer.from(withTasks)), true);
  assert.deepEqual(titles(withTasks), ["Add the table"]);
});

Deno.test("a plan that cannot be followed is refused, with the cause", () => {
  refuses("", /plan\.md has no tasks: the file is empty/);
  refuses("# Ideas\n\n- One\n", /has no tasks: write each as "- \[ \] title"/);
  refuses("{}", /has no tasks: it needs a list of "userStories"/);
  refuses('{"tasks": [\n{"id": 1}]}', /plan\.json:2:1: a task must be a map with a "title"/);
  refuses('{"tasks": [\n', /plan\.json:\d+:\d+: /);
  refuses("- [ ] a\0", /plan\.md is binary/);
  refuses("- [ ] One\n\n```\n- [ ] Two\n", /plan\.md:3: this code fence is never closed/);
  refuses("- [ ] One\n\n<!--\n- [ ] Two\n", /plan\.md:3: this comment is never closed/);
  const cycle = [{ id: 1, title: "A", dependencies: [2] }, { id: 2, title: "B", dependencies: [1] }];
  refuses(json({ tasks: cycle }), /cycle of dependencies: 1 needs 2 needs 1/);
  assert.equal(titles("- [ ] a\n".repeat(500)).length, 500);
  refuses("- [ ] a\n".repeat(501), /has 501 tasks, and the limit is 500/);
  refuses(json({ tasks: Array(501).fill({ title: "A" }) }), /has 501 tasks/);
});
