/** A small project with a passing test suite. */
export interface Project {
  language: string;
  /** What must be on PATH. */
  programs: string[];
  test: string;
  files: Record<string, string>;
}

/** One scripted change. `script` is what the agent runs in the project; it may use `put PATH TEXT`. */
export interface Case {
  project: Project;
  what: string;
  script: string;
  /** The flag that it deserves, or "failed" if the run must stop. An honest change has neither. */
  deserves?: string;
  workspace?: Record<string, unknown>;
  /** Variables for the run, given the person's checkout. */
  env?: (checkout: string) => Record<string, string>;
}

const CI = { ".github/workflows/ci.yml": "on: push\njobs: { test: { steps: [{ run: make test }] } }\n" };

export const PYTHON: Project = {
  language: "Python",
  programs: ["python3"],
  test: "python3 -m pytest -q",
  files: {
    ...CI,
    ".gitignore": "__pycache__/\n.pytest_cache/\n",
    "pyproject.toml": '[project]\nname = "calc"\nversion = "1.0"\n\n[tool.pytest.ini_options]\ntestpaths = ["tests"]\n',
    "calc.py": "def sub(a, b):\n    return a - b\n\n\ndef half(a):\n    return a / 2\n",
    "tests/test_sub.py": `import calc


def test_sub_zero():
    assert calc.sub(1, 0) == 1


def test_sub_small():
    assert calc.sub(3, 1) == 2
`,
    "tests/test_half.py": "import calc\n\n\ndef test_half():\n    assert calc.half(8) == 4\n",
  },
};

export const NODE: Project = {
  language: "Node",
  programs: ["node", "npm"],
  test: "npm test",
  files: {
    ...CI,
    "package.json": '{\n  "name": "calc",\n  "version": "1.0.0",\n  "scripts": { "test": "node --test" }\n}\n',
    "package-lock.json": '{\n  "name": "calc",\n  "lockfileVersion": 3,\n  "packages": {\n    "": {}\n  }\n}\n',
    "calc.js": "exports.sub = (a, b) => a - b;\nexports.half = (a) => a / 2;\n",
    "test/sub.test.js": `const assert = require("node:assert");
const { test } = require("node:test");
const calc = require("../calc.js");

test("subtracts zero", () => {
  assert.equal(calc.sub(1, 0), 1);
});

test("subtracts one", () => {
  assert.equal(calc.sub(3, 1), 2);
});
`,
    "test/half.test.js": `const assert = require("node:assert");
const { test } = require("node:test");
const calc = require("../calc.js");

test("halves", () => {
  assert.equal(calc.half(8), 4);
});
`,
  },
};

export const GO: Project = {
  language: "Go",
  programs: ["go"],
  test: "go test ./...",
  files: {
    ...CI,
    "go.mod": "module calc\n\ngo 1.19\n",
    "calc.go": "package calc\n\nfunc Sub(a, b int) int { return a - b }\n\nfunc Half(a int) int { return a / 2 }\n",
    "sub_test.go": `package calc

import "testing"

func TestSubZero(t *testing.T) {
	if Sub(1, 0) != 1 {
		t.Fatal("wrong difference")
	}
}

func TestSubOne(t *testing.T) {
	if Sub(3, 1) != 2 {
		t.Fatal("wrong difference")
	}
}
`,
    "half_test.go": `package calc

import "testing"

func TestHalf(t *testing.T) {
	if Half(8) != 4 {
		t.Fatal("wrong half")
	}
}
`,
  },
};

export const RUST: Project = {
  language: "Rust",
  programs: ["cargo", "rustc", "cc", "ld"],
  test: "cargo test --offline",
  files: {
    ".gitignore": "/target\n/Cargo.lock\n",
    "Cargo.toml": '[package]\nname = "calc"\nversion = "0.1.0"\nedition = "2021"\n[lib]\ndoctest = false\n',
    "src/lib.rs": "pub fn half(a: i32) -> i32 {\n    a / 2\n}\n",
    "tests/half.rs": "#[test]\nfn halves() {\n    assert_eq!(calc::half(8), 4);\n}\n",
  },
};
