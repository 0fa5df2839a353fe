import assert from "node:assert/strict";
import { measureMetric } from "../../lib/contracts/sections.ts";
import { SAVED_FORMS } from "../text/saved_forms.ts";
import { assertLines, findingsOf, inFolder } from "./support/folder.ts";

const SCOPE = { headings: ["# Scope"] };

Deno.test("a heading that a person would accept is accepted", () => {
  const spellings = [
    ...["# SCOPE", "#   Scope  ", "   # Scope", "#\tScope", "# Scope #", "Scope\n=====", "# Scope:", "# Scope\u00a0"],
    ...["# **Scope**", "# _Scope:_", "# `Scope`", "# [Scope](#scope)", "# Scope {#scope}", '# <a id="s"></a>Scope'],
    ...[
      "# 1. Scope",
      "# 2.3 Scope",
      "# 2 Scope",
      "# IV. Scope",
      "# 🎯 Scope",
      "# 1️⃣ Scope",
      "# 1. 🎯 Scope",
      "# Ｓｃｏｐｅ",
    ],
  ];
  for (const heading of spellings) assert.deepEqual(findingsOf(`${heading}\n\nAll.\n`, SCOPE), [], heading);
});

Deno.test("an ampersand, a hyphen for a space and a full stop cost no repair; other words and numbers do", () => {
  const headings = ["# Data flow", "# Tools and tests", "# Steps 1-2"];
  assert.deepEqual(findingsOf("# Data-Flow.\na\n# Tools & Tests\nb\n# Steps 1–2\nc\n", { headings }), []);
  assert.equal(findingsOf("# Data\na\n# Tools or tests\nb\n# Steps 12\nc\n", { headings }).length, 3);
});

Deno.test("accents match in either Unicode form, and other scripts in either case", () => {
  const text = "# MODÈLE\u00a0D’ATTAQUE\na\n# модель угроз\nb\n# 脅威モデル：\nc\n".normalize("NFD");
  assert.deepEqual(findingsOf(text, { headings: ["# Modèle d'attaque", "# Модель угроз", "# 脅威モデル"] }), []);
});

Deno.test("however a document is saved, it has the clean file's findings at the same lines", () => {
  const text = "---\nstatus: prêt\ndate: 2026-01-02\n---\n\n# Résumé\n\n- one\n\n## Scope\n\n```\ncode\n```\n";
  const rules = {
    headings: [["# Résumé", { min_items: 1 }], "# Scope"],
    frontmatter: { required: ["date"], properties: { status: { const: "prêt" }, date: { format: "date" } } },
  };
  for (const [form, save] of Object.entries(SAVED_FORMS)) {
    const expected = 'notes/my notes.md:10: found "## Scope" (H2); expected "# Scope" (H1) [heading-level]';
    assert.deepEqual(findingsOf(save(text), rules, "notes/my notes.md"), [expected], form);
  }
});

Deno.test("a line that only looks like the heading is named, with the reason", () => {
  const disguises = [
    ["```\n# Scope\n```", /line 4 has it inside a code fence/],
    ["> # Scope", /line 3 has it inside a quote/],
    ["<!--\n# Scope\n-->", /line 4 has it inside a quote, list, comment/],
    ["**Scope**", /line 3 has it as bold text/],
    ["<h1>Scope</h1>", /line 3 has it as HTML/],
    ["#Scope", /line 3 needs a space/],
    ["#\u00a0Scope", /line 3 has a non-breaking space/],
  ];
  for (const [line, reason] of disguises) assertLines(findingsOf(`Intro\n\n${line}\n\nAll.\n`, SCOPE), reason);
});

Deno.test("numbering in other scripts is ignored, and case is folded fully", () => {
  const pairs = {
    "范围": ["一、范围", "（二）范围", "第三章 范围", "第1节：范围", "①范围", "１．范围", "2.1范围", "十二 范围"],
    "النطاق": ["١. النطاق", "٢٫١ النطاق"],
    "दायरा": ["३. दायरा"],
    "Цель": ["б) ЦЕЛЬ"],
    "범위": ["가. 범위", "제1장 범위"],
    "İçerik": ["İÇERİK", "içerik"],
    "Kısaltmalar": ["KISALTMALAR"],
    "Maßnahmen": ["MASSNAHMEN", "MAẞNAHMEN"],
    "Σκοπός": ["ΣΚΟΠΟΣ"],
  };
  for (const [title, spellings] of Object.entries(pairs)) {
    for (const written of spellings) {
      assert.deepEqual(findingsOf(`# ${written}\na\n`, { headings: [`# ${title}`] }), [], written);
    }
  }
  assertLines(findingsOf("# 一般要求\na\n", { headings: ["# 般要求"] }), /heading-missing/);
});

Deno.test("a remark in brackets is ignored, unless it is what tells two headings apart", () => {
  for (const remark of [" *(required)*", " [draft]", "（必填）", " (v2):"]) {
    assert.deepEqual(findingsOf(`# 1. Scope${remark}\na\n`, SCOPE), [], remark);
  }
  assert.deepEqual(findingsOf("# Scope\na\n", { headings: ["# Scope *(required)*"] }), []);
  const missing = (text, ...headings) => findingsOf(text, { headings }).map((line) => /"# (.*?)"/.exec(line)[1]);
  assert.deepEqual(missing("# API (v2)\na\n", "# API", "# API (v2)"), ["API"]);
  assert.deepEqual(missing("# Risks (low)\na\n", "# Risks (high)"), ["Risks (high)"]);
  assert.deepEqual(missing("# Risks\na\n", "# Risks (high)", "# Risks (low)"), ["Risks (high)", "Risks (low)"]);
  assertLines(findingsOf("# Scope\n# Scope (old)\na\n", SCOPE), /:1: .*section-empty/);
});

Deno.test("a near miss is offered only when the words are near", () => {
  const headings = ["# Scope", "# Attacker model", "# Open questions", "# Success criteria"];
  assertLines(
    findingsOf("# Scope\na\n# Threat actors\nb\n# Open qestions\nc\n# Criteria for success\nd\n", { headings }),
    /^a.md: the heading "# Attacker model" is missing \[heading-missing\]/,
    /"Open qestions" \(line 5\); did you mean "Open questions"\?/,
    /"Criteria for success" \(line 7\); did you mean "Success criteria"\?/,
  );
});

Deno.test("a comment in frontmatter is no heading", () => {
  assertLines(findingsOf("---\n# Scope\nstatus: draft\n---\nAll.\n", SCOPE), /heading-missing/);
});

Deno.test("a section that holds nothing to read is empty", () => {
  const skeletons = [
    "| a | b |\n|---|---|",
    "| a |\n|---|\n| … |",
    "- [ ]",
    "...",
    "<br>",
    '<a id="next"></a>',
    "&nbsp;",
  ];
  for (const body of ["", "<!-- later -->", "-\n-", "---", "## Later", "\u00a0", ...skeletons]) {
    assertLines(findingsOf(`# Scope\n\n${body}\n\n# Next\ntext\n`, SCOPE), /^a.md:1: .*\[section-empty\]/);
  }
  for (
    const body of [
      "None.",
      "## Inner\ntext",
      "```\ncode\n```",
      "![map](map.png)",
      '<p><img src="a.png"></p>',
      "<a@b.example>",
      "- [ ] Ask",
      "```html\n<br>\n```",
      "| a |\n|---|\n\nNone.",
    ]
  ) {
    assert.deepEqual(findingsOf(`# Scope\n\n${body}\n`, SCOPE), [], body);
  }
});

Deno.test("a wrong level and an empty section are reported together, so that one repair is enough", () => {
  assertLines(
    findingsOf("# Scope\n\n## Risks\nMany.\n", { headings: ["# Scope", "# Risks"] }),
    /:1: .*section-empty/,
    /:3: .*heading-level/,
  );
});

Deno.test("list items, table rows and subsections count as items, for contracts and metrics alike", () => {
  const twoItems = [
    "- a\n  - inner\n- b",
    "1. a\n\n2. b\n3.",
    "| h |\n|---|\n| a |\n| b |",
    "## A\ntext\n- detail\n- detail\n## B\ntext",
    "## Must have\n- a\n- b",
    "- a\n- b\n- None.",
  ];
  for (const body of twoItems) {
    const text = `# Paths\n\n${body}\n\n# Other\n- c\n`;
    assert.deepEqual(findingsOf(text, { headings: [["# Paths", { min_items: 2 }]] }), [], body);
    assertLines(findingsOf(text, { headings: [["# Paths", { min_items: 3 }]] }), /found 2 items .* at least 3/);
    assert.equal(inFolder({ "a.md": text }, (root) => measureMetric(root, { path: "a.md", items_under: "paths" })), 2);
  }
});

Deno.test("a metric adds up a glob, counts files without a heading, and is unknown for a missing section", () => {
  inFolder({ "f/a.md": "# Paths\n- a\n", "f/b.md": "# Paths\n- b\n- c\n" }, (root) => {
    assert.equal(measureMetric(root, { path: "f/*.md", items_under: "# Paths" }), 3);
    assert.equal(measureMetric(root, { path: "f/*.md" }), 2);
    assert.equal(measureMetric(root, { path: "f/a.md", items_under: "Risks" }), null);
  });
});

Deno.test("a placeholder is a whole word outside code, in its own section or anywhere", () => {
  const text =
    "# Scope\nA todo list, `TODO`, ``a ` TODO``, TODO_LIST, TODOS.\n```\nTODO\n```\nTODO: more\n# Other\n_TODO_\nLorem  Ipsum\n";
  assertLines(
    findingsOf(text, { headings: [["# Scope", { forbid: ["TODO"] }]] }),
    /^a.md:6: .*"TODO".*\[placeholder\]/,
  );
  assertLines(findingsOf(text, { forbid: ["TODO", "lorem ipsum"] }), /:6: /, /:8: /, /:9: .*"lorem ipsum"/);
});

Deno.test("a placeholder is found between letters of scripts without spaces, and on request in code", () => {
  assertLines(
    findingsOf("负责人TBD后补\nTBDです\nTBD입니다\néTBD TBDя\n", { forbid: ["TBD"] }),
    /:1: /,
    /:2: /,
    /:3: /,
  );
  const forbid = [{ text: "[CUT]", in_code: true }, "TODO"];
  assertLines(findingsOf("```\n[CUT] TODO\nTODO\n```\n`[CUT]`\n", { forbid }), /:2: .*"\[CUT\]"/, /:5: /);
});

Deno.test("a document that ends inside a fence, frontmatter or a comment is truncated", () => {
  assertLines(findingsOf("# Scope\n\n```sh\nmake", SCOPE), /:3: the file ends inside the code fence.*\[truncated\]/);
  assertLines(
    findingsOf("---\nstatus: dra", { frontmatter: { required: ["status"] } }),
    /:1: .*frontmatter.*truncated/,
  );
  assertLines(findingsOf("# Scope\nAll.\n\n<!-- and", SCOPE), /:4: .*comment.*truncated/);
  assert.deepEqual(findingsOf("# Scope\n\n- item\n  ```sh\n  make\n  ```", SCOPE), []);
});

Deno.test("a document wrapped in a fence gets that one finding", () => {
  for (const fence of ["```markdown", "```"]) {
    assertLines(findingsOf(`${fence}\n# Scope\nAll.\n\`\`\`\n`, SCOPE), /:1: the whole document is wrapped/);
  }
});

Deno.test("a document that opens and closes with code is not taken for a wrapped one", () => {
  assert.deepEqual(findingsOf("```\n# a comment\nmake\n```\n\n# Scope\n\n```\nmake test\n```\n", SCOPE), []);
});
