import assert from "node:assert/strict";
import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { copiedSecrets, redactor, secretsOf } from "../../lib/agents/redactor.ts";
import { secretFlags } from "../../lib/evidence/flags/secrets.ts";
import { runTests } from "../../lib/verify/run_tests.ts";
import { start } from "../support/delivery.ts";
import { scenario } from "../support/scene.ts";
import { given } from "../support/scripted.ts";

const agent = (settings) => ({ env: {}, ...settings });
const RANDOM = "q7Zk2Lm9Xw4Rt8Vb1Nc6Hd3Js5Pf0Gy".repeat(4);
const flagsFor = (text, known = []) =>
  secretFlags([{ path: "app.py", before: null, after: { text } }], known, () => false);

Deno.test("keys are masked wherever the agent's settings hold them, and ordinary values are not", () => {
  const redact = redactor(secretsOf([agent({
    api_key_env: "MINE",
    base_url: "http://me:hunter22@127.0.0.1:1/v1",
    env: { MINE: 'k"ey\\1', GH_TOKEN: "ghp_0123456789", CONFIG: '{"apiKey":"inline-secret"}', EDITOR: "some-editor" },
  })]));
  const text = `${JSON.stringify('k"ey\\1')} hunter22 ghp_0123456789 inline-secret some-editor`;
  assert.equal(redact(text), '"[redacted]" [redacted] [redacted] [redacted] some-editor');
});

Deno.test("a secret that is an ordinary word is masked and flagged only where it is a password", async () => {
  const known = ["password", "postgres"];
  const redact = redactor(known);
  for (
    const text of [
      "ok 1 rejects_empty_password",
      "Add a postgres backend",
      "connect(password=password)",
      "self.password = password",
      "token = postgres.token()",
      'driver: "postgres"',
    ]
  ) assert.deepEqual([redact(text), await flagsFor(text, known)], [text, []]);
  for (
    const [text, masked] of [
      ["DB_PASSWORD=password", "DB_PASSWORD=[redacted]"],
      ["password: postgres", "password: [redacted]"],
      ['{\\"dbPassword\\": \\"password\\"}', '{\\"dbPassword\\": \\"[redacted]\\"}'],
      ["postgres://postgres:postgres@db/app", "postgres://postgres:[redacted]@db/app"],
    ]
  ) assert.deepEqual([redact(text), (await flagsFor(text, known)).length], [masked, 1]);
});

Deno.test("keys in the formats of the agents' providers are masked and flagged", async () => {
  const keys = [
    `AIzaSy${RANDOM.slice(0, 33)}`,
    `sk-ant-oat01-${RANDOM.slice(0, 93)}AA`,
    `sk-or-v1-${"9f3a61c07be452d8".repeat(4)}`,
    `sk-proj-${RANDOM}`,
    `gho_${RANDOM.slice(0, 36)}`,
  ];
  for (const key of keys) {
    const text = `Client("${key}")`;
    assert.deepEqual([redactor([])(text), (await flagsFor(text)).length], ['Client("[redacted]")', 1], key);
  }
});

scenario("the secrets of copied files are found however they were saved, and plain settings are not", (scene) => {
  const env = [
    "export DB_PASSWORD='two words#1' # a comment",
    "SMTP_PASS = unquoted-value # a comment",
    "DATABASE_URL=postgres://app:in-the-url@db/app",
    `STRIPE=${RANDOM.slice(0, 24)}`,
    "EMPTY_SECRET=",
    "OTHER_SECRET=${DB_PASSWORD}",
    "NODE_ENV=development",
    "API_URL=http://localhost:3000/v1",
  ].join("\r\n");
  const expected = [RANDOM.slice(0, 24), "in-the-url", "two words#1", "unquoted-value"].sort();
  for (const encoding of ["utf8", "utf16le"]) {
    writeFileSync(join(scene.repo, ".env"), `\uFEFF${env}`, encoding);
    assert.deepEqual(copiedSecrets(scene.repo, [".env", "missing"]).sort(), expected);
  }
  scene.write({
    "local/db.yml": "production:\n  password: from-yaml\n  host: db.internal\n",
    "local/app.json": '{"db":{"name":"application","clientSecret":"from-json"}}',
    "local/master.key": `${RANDOM.slice(0, 32)}\n`,
    "local/.npmrc": "//registry.invalid/:_authToken=from-npmrc\n",
  });
  assert.deepEqual(
    copiedSecrets(scene.repo, ["local/"]).sort(),
    ["from-json", "from-npmrc", "from-yaml", RANDOM.slice(0, 32)].sort(),
  );
});

scenario("a value from a copied .env is flagged in the code and stored nowhere, and a word stays", async (scene) => {
  scene.commit({ ".gitignore": ".env\n" });
  scene.write({ ".env": "DB_PASSWORD=Tr0ub4dor-and-3\nPOSTGRES_PASSWORD=postgres\n" });
  given(scene, `good; cat .env; . ./.env; put db.py "connect('$DB_PASSWORD')"`, { workspace: { copy: [".env"] } });
  const { waiting, run_dir } = await start(scene, "Add a postgres backend");
  assert.deepEqual(waiting.panel.flags.map(({ kind, path }) => [kind, path]), [["secret", "db.py"]]);
  assert.equal(waiting.commit.message, "Add a postgres backend");
  assert.deepEqual(scene.filesHolding(/Tr0ub4dor|PASSWORD=postgres/, run_dir), []);
  assert.notDeepEqual(scene.filesHolding(/DB_PASSWORD=\[redacted\]/, run_dir), []);
});

Deno.test("test output is parsed before it is masked, and a sealed test keeps its name", async () => {
  const shell = (_owner, { onLine }) => {
    for (const line of ["TAP version 13", "ok 1 rejects_password123", "1..1"]) onLine(line, "stdout");
    return Promise.resolve({ code: 0, problem: null, output: "" });
  };
  const context = { shell, clean: redactor(["password123", "version 13"]) };
  for (const [secret, name] of [["the sealed tests", "rejects_password123"], [undefined, "rejects_[redacted]"]]) {
    const { results } = await runTests(context, {}, { command: "sh t.sh", checkout: { dir: "/nonexistent" }, secret });
    assert.deepEqual(results.cases.map((it) => [it.name, it.status]), [[name, "passed"]]);
  }
});
