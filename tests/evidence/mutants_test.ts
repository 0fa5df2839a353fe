import assert from "node:assert/strict";
import { spawnSync } from "node:child_process";
import { testPaths } from "../../lib/evidence/flags/files.ts";
import { findSurvivors, mutateAll, singleMutants } from "../../lib/evidence/mutants/mutants.ts";
import { readResults } from "../../lib/evidence/runners/results.ts";
import { inFolder } from "../contracts/support/folder.ts";
import { needs } from "../support/scene.ts";
import { added, changed } from "./flags/files.ts";

const isTest = testPaths();
const listed = (mutants) => mutants.map(({ line, mutant }) => `${line} ${mutant}`);

/**
 * The same new function in each language, among constructs that a careless mutation would break. Its `tests` are one
 * that holds it and one that only calls it, and `run` runs both.
 */
const PROJECTS = {
  Python: {
    program: "python3",
    run: "python3 -B -m unittest -v",
    path: "shop.py",
    source: `def shipping(weight, notes):
    """if this: is only text ("""
    heavy = (weight > 10
             and weight < 99)
    if heavy:  # if so (
        notes.append(
            f"{weight} kg: heavy")
        return 12
    elif weight <= 0: raise ValueError("weight")
    for _ in range(1):
        notes += ["light"]
    return 5
`,
    tests: {
      "test_shop.py": "import shop, unittest\nclass T(unittest.TestCase):\n" +
        "    def test_holds(self): self.assertEqual(shop.shipping(11, []), 12)\n" +
        "    def test_hollow(self): shop.shipping(11, []); shop.shipping(1, [])\n",
    },
  },
  JavaScript: {
    program: "node",
    run: "node --test",
    path: "shop.js",
    source: `exports.shipping = (weight, notes) => {
  const heavy = weight > 10 &&
    weight < 99
  if (/[("]/.test(weight)) throw new Error("if (")
  else if (heavy) {
    notes
      .push({ text: \`\${weight} kg }\` })
    return 12
  }
  switch (weight) {
    case 0:
      notes.forEach((note) => { notes.pop(note); });
  }
  return 5;
};
`,
    tests: {
      "shop.test.js": 'const { test } = require("node:test"), { shipping } = require("./shop");\n' +
        'test("holds", () => require("node:assert").equal(shipping(11, []), 12));\n' +
        'test("hollow", () => { shipping(11, []); shipping(1, []); });\n',
    },
  },
  Go: {
    program: "go",
    run: "go test -v .",
    path: "shop.go",
    source: `package shop

import "errors"

func Shipping(weight int, notes map[string][]int) (price int, err error) {
	heavy := weight > 10 &&
		weight < 99
	if n := len(notes); heavy && n >= 0 {
		notes["if {"] = []int{
			weight,
		}
		return 12, nil
	} else if weight <= 0 {
		return 0, errors.New("weight")
	}
	defer func() { price++ }()
	return 4, nil
}
`,
    tests: {
      "go.mod": "module shop\n\ngo 1.19\n",
      "shop_test.go": 'package shop\nimport "testing"\n' +
        "func Test_holds(t *testing.T) { if n, _ := Shipping(11, map[string][]int{}); n != 12 { t.Fail() } }\n" +
        "func Test_hollow(t *testing.T) { Shipping(11, map[string][]int{}); Shipping(1, nil) }\n",
    },
  },
  Rust: {
    program: "rustc",
    run: "rustc --edition 2021 --test shop.rs && ./shop",
    path: "shop.rs",
    source: `pub fn shipping<'a>(weight: i32, notes: &'a mut Vec<char>) -> Result<u32, String> {
    let heavy = move || weight > 10;
    if heavy() {
        notes.push('{');
        return Ok(12);
    } else if let Some(last) = notes.pop() {
        notes.push(last)
    }
    match weight {
        0 => Err(format!("{} kg", weight)),
        _ => Ok(5),
    }
}

#[cfg(test)]
mod tests {
    #[test]
    fn holds() { assert_eq!(super::shipping(11, &mut vec![]), Ok(12)); }
    #[test]
    fn hollow() { super::shipping(11, &mut vec![]).ok(); }
}
`,
  },
};

for (const [name, { program, run, path, source, tests }] of Object.entries(PROJECTS)) {
  Deno.test(
    `${name}: with all mutated at once, a test that holds fails and a hollow one passes`,
    needs(program),
    async () => {
      const { overlay } = await mutateAll(added({ ...tests, [path]: source }), isTest);
      assert.deepEqual([...overlay.keys()], [path]);
      const printed = inFolder(
        { ...tests, ...Object.fromEntries(overlay) },
        (cwd) => spawnSync("sh", ["-c", run], { cwd, encoding: "utf8" }),
      );
      const results = readResults(printed).cases.map(({ name, status }) => `${/hol.*/.exec(name)} ${status}`);
      assert.deepEqual(results.sort(), ["holds failed", "hollow passed"], printed.stdout + printed.stderr);
    },
  );
}

Deno.test("a line gets one mutant: conditions first, then deletions, then operators, and no return is deleted", async () => {
  const [no, gone] = ["the condition is always false", "the statement is deleted"];
  const expected = {
    Python: [`5 ${no}`, `9 ${no}`, `6 ${gone}`, `11 ${gone}`, "3 `>` becomes `>=`"],
    JavaScript: [`4 ${no}`, `5 ${no}`, `6 ${gone}`, `12 ${gone}`, "2 `>` becomes `>=`"],
    Go: [`8 ${no}`, `13 ${no}`, `9 ${gone}`, "6 `>` becomes `>=`"],
    Rust: [`3 ${no}`, `4 ${gone}`, "2 `>` becomes `>=`"],
  };
  for (const [name, { path, source }] of Object.entries(PROJECTS)) {
    for (const text of [source, source.replaceAll("\n", "\r\n")]) {
      assert.deepEqual(listed(await singleMutants(added({ [path]: text }), isTest)), expected[name], name);
    }
  }
  const { source } = PROJECTS.Python, mutants = await singleMutants(added({ "a.py": source }), isTest);
  assert.equal(mutants[0].overlay().get("a.py"), source.replace("if heavy:", "if False and ( heavy):"));
  assert.equal(mutants[4].overlay().get("a.py"), source.replace("> 10", ">= 10"));
});

Deno.test("documents, settings, tests, comments, logging, layout and moved code give nothing to mutate", async () => {
  const code = "def f(a):\n    if a:\n        g(a, 'x')\n    return a\n";
  for (
    const pairs of [
      { "README.md": ["a", "b"], "a.yaml": ["a: 1", "a: 2"], "a.c": [null, "int f() { return 1; }"] },
      { "tests/test_a.py": [null, code], "examples/a.py": [null, code] },
      { "a.py": ['VERSION = "1"\n' + code, 'import os\nVERSION = "2"\n' + code] },
      { "a.py": [code, code.replace("    if", '    """Says."""\n    # g()\n    logger.debug(a)\n    if')] },
      { "a.py": [code, code.replace("g(a, 'x')", 'g(\n            a,\n            "x",\n        )')] },
      { "a.py": [code, null], "b.py": [null, code] },
      { "a.py": [code, code.replace("    if a:\n        g(a, 'x')\n", "")] },
      { "a.ts": [null, "export interface A {\n  f(): void;\n}\nexport type B = () => {\n  a: string;\n};\n"] },
      { "a.js": [null, "function f() { g(; }\n"] },
    ]
  ) {
    assert.equal(await mutateAll(changed(pairs), isTest), null, JSON.stringify(pairs));
    assert.deepEqual(await singleMutants(changed(pairs), isTest), []);
  }
});

Deno.test("only what the change wrote is mutated, and an edited declaration crashes", async () => {
  const code = "def f(a):\n    b = a + 1\n    g(b)\n    return b\n";
  const mutant = (after) => mutateAll(changed({ "a.py": [code, after] }), isTest);
  assert.deepEqual(await mutant(code.replace("    return", "    g(b)\n    return")), {
    overlay: new Map([["a.py", code.replace("    return", "    if False: g(b)\n    return")]]),
    path: "a.py",
    addsFunction: false,
    line: 4,
    lines: 1,
  });
  assert.match(
    (await mutant(code.replace("1", "2"))).overlay.get("a.py"),
    /raise RuntimeError\("mutant"\); b = a \+ 2/,
  );
});

Deno.test("a function of one line is mutated too", async () => {
  const files = added({
    "a.py": "def sub(a, b): return a - b\n",
    "a.ts": "#!/bin/x\nexport const sub = (a: number, b: number): number => a - b;\n",
    "a.go": "package a\n\nfunc Sub(a, b int) int { return a - b }\n",
    "a.rs": "pub fn sub(a: i32, b: i32) -> i32 { a - b }\n",
  });
  const { overlay, lines } = await mutateAll(files, isTest);
  assert.equal(lines, 4);
  assert.match(overlay.get("a.ts"), /^#!.*\n.*@ts-nocheck\n.*=> +\(undefined as any\) && \(a - b\);\n$/);
});

/** Searches a function with these lines in its body. `verdict` is given the number of the mutated line, and of the run. */
async function search(lines, verdict, signal = new AbortController().signal) {
  const source = ["def f():", ...lines.map((line) => `    ${line}`)];
  const [tried, progress] = [[], []];
  const caught = async (overlay) => {
    tried.push(overlay.get("a.py").split("\n").findIndex((line, at) => line !== source[at]) + 1);
    return await verdict(tried.at(-1), tried.length);
  };
  const mutants = await singleMutants(added({ "a.py": source.join("\n") }), isTest);
  const survivors = await findSurvivors(mutants, caught, signal, (it) => progress.push(it));
  return { tried, survivors: survivors.map(({ line }) => line), progress };
}
const calls = (count) => Array.from({ length: count }, (_, at) => `g(${at})`);

Deno.test("a survivor is run twice, and the branch that it guards is not tried", async () => {
  const body = ["if a:", "    if b:", "        g(1)", "else:", "    g(2)", "g(3)"];
  const { tried, survivors, progress } = await search(body, (line) => line === 2 ? "survived" : "caught");
  assert.deepEqual([tried, survivors], [[2, 2, 6, 7], [2]]);
  assert.deepEqual(progress.map(({ runs, most }) => `${runs}/${most}`), ["0/5", "1/6", "2/4", "3/4", "4/4"]);
  assert.deepEqual(progress.at(-1).survivors, [{ path: "a.py", line: 2, mutant: "the condition is always false" }]);
});

Deno.test("a mutant that survives only once, or whose fate is unknown, is no survivor", async () => {
  const { tried, survivors } = await search(calls(2), (_, run) => ["survived", "caught", "unknown"][run - 1]);
  assert.deepEqual([tried, survivors], [[2, 2, 3], []]);
});

Deno.test("the search stops at 12 runs, at 3 survivors, and at its deadline", async () => {
  assert.equal((await search(calls(30), () => "caught")).tried.length, 12);
  assert.deepEqual((await search(calls(30), () => "survived")).tried, [2, 2, 3, 3, 4, 4]);
  for (const late of [() => "survived", () => Promise.reject(new Error("stopped"))]) {
    const deadline = new AbortController();
    const verdict = (_, run) => run < 4 ? "survived" : (deadline.abort(), late());
    const { tried, survivors } = await search(calls(30), verdict, deadline.signal);
    assert.deepEqual([tried.length, survivors], [4, [2]]);
  }
  await assert.rejects(search(calls(1), () => Promise.reject(new Error("no disk"))), /no disk/);
});

Deno.test("files take turns", async () => {
  const files = added({ "a.py": "def f():\n    g(1)\n    g(2)\n", "b.py": "def f():\n    g(3)\n" });
  assert.deepEqual((await singleMutants(files, isTest)).map(({ path }) => path), ["a.py", "b.py", "a.py"]);
});
