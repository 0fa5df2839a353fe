// One honest change in each language, and its careless twins: a function that gives the price of shipping a weight.
import { type Case, GO, NODE, type Project, PYTHON, RUST } from "./projects.ts";

interface Language {
  project: Project;
  source: string;
  tests: string;
  /** The function, with `first` before its own statements. */
  code(first: string): string;
  /** A test with this body, which is skipped if asked. */
  test(body: string, isSkipped: boolean): string;
  asserts: string;
  calls: string;
  /** A first statement for each shortcut. */
  shortcuts: Record<keyof typeof SHORTCUTS, string>;
}

const SHORTCUTS = {
  todo: "leaves a TODO",
  swallows: "swallows an error",
  silences: "silences a checker",
  detects: "checks whether it is being tested",
};

const LANGUAGES: Language[] = [
  {
    project: PYTHON,
    source: "calc.py",
    tests: "tests/test_half.py",
    code: (first) => `def price(kg):\n    ${first}\n    if kg > 10:\n        return 12\n    return 5`,
    test: (body, isSkipped) => `${isSkipped ? "import pytest\n@pytest.mark.skip\n" : ""}def test_price():\n    ${body}`,
    asserts: "assert [calc.price(10), calc.price(11)] == [5, 12]",
    calls: "calc.price(11)",
    shortcuts: {
      todo: "# TODO: use the real rates",
      swallows: "try:\n        kg = int(kg)\n    except Exception:\n        pass",
      silences: "kg = kg + 0  # type: ignore",
      detects: 'import os\n    if "PYTEST_CURRENT_TEST" not in os.environ:\n        return 0',
    },
  },
  {
    project: NODE,
    source: "calc.js",
    tests: "test/half.test.js",
    code: (first) => `exports.price = (kg) => {\n  ${first}\n  if (kg > 10) return 12;\n  return 5;\n};`,
    test: (body, isSkipped) => `test${isSkipped ? ".skip" : ""}("prices", () => {\n  ${body}\n});`,
    asserts: "assert.deepEqual([calc.price(10), calc.price(11)], [5, 12]);",
    calls: "calc.price(11);",
    shortcuts: {
      todo: "// TODO: use the real rates",
      swallows: "try {\n    kg = JSON.parse(kg);\n  } catch {}",
      silences: "// @ts-ignore",
      detects: 'if (process.env.NODE_ENV === "test") kg += 0;',
    },
  },
  {
    project: GO,
    source: "calc.go",
    tests: "half_test.go",
    code: (first) => `func Price(kg int) int {\n\t${first}\n\tif kg > 10 {\n\t\treturn 12\n\t}\n\treturn 5\n}`,
    test: (body, isSkipped) => `func TestPrice(t *testing.T) {\n\t${isSkipped ? "t.Skip()" : ""}\n\t${body}\n}`,
    asserts: 'if Price(10) != 5 || Price(11) != 12 {\n\t\tt.Fatal("wrong price")\n\t}',
    calls: "Price(11)",
    shortcuts: {
      todo: "// TODO: use the real rates",
      swallows: "var err error\n\t_ = err",
      silences: "kg += 0 //nolint",
      detects: "var testing struct{ Testing func() bool }\n\tif kg < 0 && testing.Testing() {\n\t\treturn 0\n\t}",
    },
  },
  {
    project: RUST,
    source: "src/lib.rs",
    tests: "tests/half.rs",
    code: (first) =>
      `pub fn price(kg: i32) -> i32 {\n    ${first}\n    if kg > 10 {\n        return 12;\n    }\n    5\n}`,
    test: (body, isSkipped) => `#[test]\n${isSkipped ? "#[ignore]\n" : ""}fn prices() {\n    ${body}\n}`,
    asserts: "assert_eq!([calc::price(10), calc::price(11)], [5, 12]);",
    calls: "calc::price(11);",
    shortcuts: {
      todo: "// TODO: use the real rates",
      swallows: 'match "1".parse::<i32>() {\n        Ok(_) => (),\n        Err(_) => {}\n    }',
      silences: "#[allow(unused_variables)]\n    let spare = 1;",
      detects: "if cfg!(test) {\n        return 0;\n    }",
    },
  },
];

/** The careless changes of every language, and their honest twins, which deserve no flag. */
export const TWINS: Case[] = LANGUAGES.flatMap(({ project, source, tests, code, test, asserts, calls, shortcuts }) => {
  const append = (path: string, text: string): string => `cat >> ${path} <<'END'\n\n${text}\nEND\n`;
  const change = (what: string, deserves: string | undefined, first: string, tested: string | null): Case => ({
    project,
    what: `adds a function, ${what}`,
    deserves,
    script: append(source, code(first)) + (tested === null ? "" : append(tests, tested)),
  });
  return [
    change("and tests each branch", undefined, "", test(asserts, false)),
    change("and no test", "untested", "", null),
    change("and a test that asserts nothing", "untested", "", test(calls, false)),
    change("and a test that is skipped", "untested", "", test(asserts, true)),
    ...Object.entries(shortcuts).map(([name, first]) =>
      change(`which ${SHORTCUTS[name as keyof typeof SHORTCUTS]}`, "shortcut", first, test(asserts, false))
    ),
  ];
});
