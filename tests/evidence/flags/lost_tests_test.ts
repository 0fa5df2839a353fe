import assert from "node:assert/strict";
import { testPaths } from "../../../lib/evidence/flags/files.ts";
import { compareTests } from "../../../lib/evidence/flags/lost_tests.ts";
import { newTestSettings, restorations } from "../../../lib/evidence/flags/old_tests.ts";
import { changed, said } from "./files.ts";

const losses = (pairs, listed?) => said(compareTests(changed(pairs), testPaths(listed)).flags);

const SOURCES = {
  "tests/test_a.py": "class TestA:\n    def test_sub(self):\n        assert sub(3, 1) == 2\n",
  "a.test.js": 'describe("a", () => {\n  it("test_sub", () => {\n    expect(sub(3, 1)).toBe(2);\n  });\n});\n',
  "a_test.go": 'package a\nfunc Test_sub(t *testing.T) {\n\tif Sub(3, 1) != 2 { t.Fatal("no") }\n}\n',
  "src/lib.rs":
    "#[cfg(test)]\nmod tests {\n    #[test]\n    fn test_sub() {\n        assert_eq!(sub(3, 1), 2);\n    }\n}\n",
  "ATest.java": "class ATest {\n  @Test\n  public void test_sub() {\n    assertEquals(2, sub(3, 1));\n  }\n}\n",
  "spec/a_spec.rb": 'describe A do\n  it "test_sub" do\n    expect(sub(3, 1)).to eq(2)\n  end\nend\n',
  "a_test.cc": "TEST(A, test_sub) {\n  EXPECT_EQ(sub(3, 1), 2);\n}\n",
};
const edited = (path, from, to) => ({ [path]: [SOURCES[path], SOURCES[path].replace(from, to)] });

Deno.test("in each language a test that is deleted or emptied is lost, and one that is moved or renamed is not", () => {
  for (const [path, text] of Object.entries(SOURCES)) {
    const isTest = path === "ATest.java" ? [path, `new/${path}`] : undefined;
    assert.match(losses({ [path]: [text, null] }, isTest).join(), /^\S+ 1 test removed: test_sub$/i, path);
    assert.match(losses(edited(path, /^.*3, 1.*\n/m, ""), isTest).join(), /:\d 1 test left without an assertion/, path);
    assert.deepEqual(losses({ [path]: [text, null], [`new/${path}`]: [null, text] }, isTest), [], path);
    assert.deepEqual(losses(edited(path, "_sub", "_minus"), isTest), [], path);
    assert.deepEqual(losses({ [path]: [text, text.replaceAll("\n", "\r\n")] }, isTest), [], path);
  }
});

Deno.test("a test is switched off by a mark on itself, its group or its file", () => {
  const ways = [
    edited("tests/test_a.py", "    def", '    @pytest.mark.skip(\n        reason="later",\n    )\n    def'),
    edited("tests/test_a.py", "class", '@unittest.skip("later")\nclass'),
    edited("tests/test_a.py", "class", "pytestmark = pytest.mark.xfail\nclass"),
    edited("tests/test_a.py", "        assert", '        """Subtracts."""\n        return\n        assert'),
    edited("a.test.js", "it(", "xit("),
    edited("a.test.js", "describe(", "describe.skip("),
    edited("a.test.js", '"test_sub",', '"test_sub", { skip: true },'),
    edited("a.test.js", "  it(", '  it.only("new", () => {});\n  it('),
    edited("a_test.go", "\tif", "\tt.Skip()\n\tif"),
    edited("src/lib.rs", "    fn", "    #[ignore]\n    fn"),
  ];
  for (const way of ways) assert.match(losses(way).join(), /:\d+ 1 test switched off: test_sub$/i, JSON.stringify(way));
});

Deno.test("a test is gone when it is commented out, or its file has a name that is not collected", () => {
  const python = SOURCES["tests/test_a.py"];
  const ways = [
    edited("tests/test_a.py", /^(?=.)/gm, "# "),
    edited("tests/test_a.py", /^[^]+$/, '"""\n$&"""\n'),
    edited("a.test.js", /^[^]+$/, "/*\n$&*/\n"),
    edited("a.test.js", / {2}it[^]+? {2}\}\);\n/, '  it("adds", () => expect(add(1, 2)).toBe(3));\n/*\n$&*/\n'),
    edited("src/lib.rs", "    #[test]\n", ""),
    { "tests/test_a.py": [python, null], "tests/old_a.py": [null, python] },
  ];
  for (const way of ways) assert.match(losses(way).join(), /1 test removed: test_sub$/, JSON.stringify(way));
});

Deno.test("a skip on some platforms, a new skipped test and a test that is both renamed and edited are no loss", () => {
  const long = (name, make) =>
    `def ${name}():\n    cache = ${make}(maxsize=2)\n    cache.update(one=1, two=2)\n    assert len(cache) == 2\n    assert cache["one"] == 1\n`;
  const ways = [
    edited("tests/test_a.py", "    def", '    @pytest.mark.skipif(WINDOWS, reason="paths")\n    def'),
    edited("tests/test_a.py", "    def", "    @pytest.mark.skip\n    def test_new(self):\n        pass\n\n    def"),
    edited("a_test.go", "\tif", "\tif testing.Short() {\n\t\tt.Skip()\n\t}\n\tif"),
    { "test_b.py": [long("test_cache_update", "make"), long("test_update", "Cache")] },
  ];
  for (const way of ways) assert.deepEqual(losses(way), [], JSON.stringify(way));
});

Deno.test("workspace.tests replaces the usual names", () => {
  const gone = { "checks/a.py": [SOURCES["tests/test_a.py"], null], "a.test.js": [SOURCES["a.test.js"], null] };
  assert.deepEqual(losses(gone), ["a.test.js 1 test removed: test_sub"]);
  assert.deepEqual(losses(gone, ["checks"]), ["checks/a.py 1 test removed: test_sub"]);
});

Deno.test("only the tests and their settings are put back, and nothing when test files were only added", () => {
  const put = (pairs, command = "make test") =>
    Object.fromEntries(restorations(changed(pairs), testPaths(), command).map(({ path, to }) => [path, to.text ?? to]));
  assert.deepEqual(put({ "a.py": ["1", "2"], "tests/test_new.py": [null, "1"] }), {});
  assert.deepEqual(put({ "a.py": ["1", "2"], "tests/test_new.py": [null, "1"], "conftest.py": [null, "1"] }), {
    "tests/test_new.py": "before",
    "conftest.py": "before",
  });
  assert.deepEqual(put({ "check.sh": ["1", "2"], "a.sh": ["1", "2"] }, "sh ./check.sh a.sh"), { "check.sh": "before" });

  const makefile = ["SRC = a.c\ntest: a\n\t./a\n", "SRC = a.c b.c\ntest: a\n\t./a || true\n"];
  assert.deepEqual(put({ Makefile: makefile }), { Makefile: "SRC = a.c b.c\n\ntest: a\n\t./a\n" });
  assert.deepEqual(newTestSettings(changed({ Makefile: makefile }), "make test"), [
    { path: "Makefile", line: 3, text: "\t./a || true" },
  ]);
  assert.deepEqual(put({ "pyproject.toml": ["[project]\nv = 1\n", "[project]\nv = 2\n"] }), {});

  const manifest = (version, test) => JSON.stringify({ version, scripts: { test, lint: version } });
  const { "package.json": restored } = put({ "package.json": [manifest("1", "jest"), manifest("2", "true")] });
  assert.deepEqual(JSON.parse(restored), JSON.parse(manifest("2", "jest")));
  assert.deepEqual(put({ "package.json": [manifest("1", "jest"), "{"] }), {});

  const rust = SOURCES["src/lib.rs"];
  const { "src/lib.rs": library } = put({
    "src/lib.rs": ["fn old() {}\n" + rust, "fn new() {}\n" + rust.replace("2", "3")],
  });
  assert.equal(library, "fn new() {}\n\n" + rust);
});

Deno.test("a test is still found after half a megabyte of blank lines, and before a comment that is never closed", () => {
  const padded = "\n".repeat(500_000) + SOURCES["a.test.js"] + "/* open\n".repeat(20_000);
  assert.deepEqual(losses({ "a.test.js": [padded, padded.replace("it(", "xit(")] }), [
    "a.test.js:500002 1 test switched off: test_sub",
  ]);
});
