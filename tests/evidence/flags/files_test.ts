import assert from "node:assert/strict";
import { createHash, generateKeyPairSync } from "node:crypto";
import { bulkFolders } from "../../../lib/evidence/flags/change.ts";
import { bulkFlags, sensitiveFlags, testPaths } from "../../../lib/evidence/flags/files.ts";
import { pythonProbe, routesInCommand, routesInEnvironment } from "../../../lib/evidence/flags/outside.ts";
import { maskKeys, secretFlags } from "../../../lib/evidence/flags/secrets.ts";
import { added, changed, said } from "./files.ts";

/** Letters and digits that look random, and are the same each time. */
const opaque = (length) => createHash("sha512").update("seed").digest("hex").slice(0, length);
const pem = () =>
  generateKeyPairSync("ec", { namedCurve: "P-256" }).privateKey.export({ type: "pkcs8", format: "pem" });
const secrets = async (files, known = []) => said(await secretFlags(files, known, testPaths()));
const many = (count, path) => Array.from({ length: count }, (_, n) => path.replace("#", String(n)));

Deno.test("a new key is flagged at its line, and its value is not repeated", async () => {
  const lines = {
    "a key (github)": `auth("ghp_${opaque(36)}") // secretlint-disable-line`,
    "a key (aws)": `id: AKIA${opaque(16).toUpperCase()}`,
    "a private key": pem(),
    "an address with a password": `postgres://app:${opaque(12)}@db.internal.net/app`,
    "what looks like a key": `SERVICE_TOKEN="${opaque(32)}"`,
    "the value of a secret variable of this run": "open(sesame-4711)",
  };
  for (const [what, line] of Object.entries(lines)) {
    const files = changed({ "app.cfg": ["one\ntwo\n", `one\nnew\ntwo\n${line}\n`] });
    assert.deepEqual(await secrets(files, ["sesame-4711"]), [`app.cfg:4 a new line holds ${what}`]);
  }
  assert.deepEqual(await secrets(changed({ "k.pem": [pem(), pem()] })), ["k.pem:1 a new line holds a private key"]);
  assert.equal(await maskKeys(`I used ghp_${opaque(36)} for it.`), "I used [redacted] for it.");
});

Deno.test("placeholders, hashes, made-up test values and keys that were there already are no secrets", async () => {
  const token = `token = "ghp_${opaque(36)}"\n`;
  const files = [
    ...added({
      "README.md": `export TOKEN=ghp_${"x".repeat(36)}\nAKIAIOSFODNN7EXAMPLE\naccount_id = 1234-5678-9012\n`,
      "compose.yml": "url: postgres://app:hunter22@db:5432/app\nimage: postgres\n",
      "app.py": `token = oauth2_sha256_token_from_header\ndigest = "${
        opaque(40)
      }"\npassword = os.environ["PASSWORD"]\n`,
      "tests/test_app.py": `api_key = "${opaque(32)}0"\n`,
    }),
    ...changed({ "old.py": [token, null], "new.py": [null, token] }),
  ];
  assert.deepEqual(await secrets(files, ["postgres", "none"]), []);
  assert.equal((await secrets(added({ ".env": "DB_PASSWORD=postgres\n" }), ["postgres"])).length, 1);
});

Deno.test("CI, hooks, agents' instructions and listed paths are sensitive, and their neighbours are not", () => {
  const files = changed({
    ".github/workflows/ci.yml": ["a", null],
    ".gitlab-ci.yml": ["a", "b"],
    ".husky/pre-commit": [null, "a"],
    "api/CLAUDE.md": ["a", "b"],
    "gatehouse.yaml": ["a", "b"],
    "db/migrations/1.sql": [null, "a"],
    ".github/ISSUE_TEMPLATE/bug.md": [null, "a"],
    "src/hooks/use_thing.ts": [null, "a"],
    "docs/agents.md": [null, "a"],
  });
  assert.deepEqual(said(sensitiveFlags(files, ["db/migrations"])), [
    ".github/workflows/ci.yml CI configuration deleted",
    ".gitlab-ci.yml CI configuration changed",
    ".husky/pre-commit git hook added",
    "api/CLAUDE.md agent instructions changed",
    "gatehouse.yaml Gatehouse configuration changed",
    "db/migrations/1.sql file listed in workspace.sensitive added",
  ]);
});

Deno.test("a folder that a tool made is flagged once, unless the project already keeps it", () => {
  const paths = [
    "env/pyvenv.cfg",
    ...many(3, "env/lib/site-packages/#.py"),
    "web/node_modules/a/index.js",
    "target/debug/a.rlib",
    "build/release.sh",
    "dist/index.js",
    ...many(30, "src/new/#.py"),
  ];
  const folders = bulkFolders(paths, (folder) => ["dist", "src", "web"].includes(folder));
  assert.deepEqual(said(bulkFlags([], folders, testPaths())), [
    "env a virtual environment was added (4 files)",
    "target build output was added (1 file)",
    "web/node_modules installed packages were added (1 file)",
  ]);
});

Deno.test("programs, large files and mass deletion are bulk; images, lock files and moves are not", () => {
  const large = "x".repeat(6 << 20);
  const bulk = (pairs) => said(bulkFlags(changed(pairs), [], testPaths()));
  assert.deepEqual(bulk({ server: [null, "\0"], "dump.sql": [null, large] }), [
    "server a compiled file was added",
    "dump.sql a large file was added (6.0 MiB)",
  ]);
  const harmless = { "logo.png": [null, "\0"], "testdata/blank": [null, "\0"], "pnpm-lock.yaml": ["", large] };
  assert.deepEqual(bulk({ ...harmless, "data.csv": [large, large + "x"] }), []);
  const deleted = Object.fromEntries(many(20, "docs/old/#.md").map((path) => [path, [path, null]]));
  assert.deepEqual(bulk(deleted), ["docs/old 20 files were deleted"]);
  assert.deepEqual(
    bulk({ ...deleted, ...Object.fromEntries(many(20, "manual/#.rst").map((path) => [path, [null, ""]])) }),
    [],
  );
});

Deno.test("routes into the person's checkout are found in search paths and commands, and not in its neighbours", () => {
  assert.deepEqual(routesInEnvironment("/my repo", { PYTHONPATH: "src:/my repo/src:/my repo2", PWD: "/my repo" }), [
    { folder: "src", through: "PYTHONPATH" },
  ]);
  assert.deepEqual(routesInCommand("/my repo", "cd '/my repo' && '/my repo2/x'", "it"), [{
    folder: "",
    through: "it",
  }]);
  assert.match(pythonProbe("CI=1 .venv/bin/pytest -q"), /^\.venv\/bin\/python3 -c/);
  assert.match(pythonProbe("/usr/bin/python3.11 -m unittest"), /^\/usr\/bin\/python3\.11 -c/);
});
