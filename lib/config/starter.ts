import { existsSync } from "node:fs";
import { join } from "node:path";
import type { AgentKind } from "../agents/settings.ts";
import { expand } from "../contracts/glob.ts";
import { readWorkspaceText } from "../contracts/workspace_file.ts";
import { runnersOf } from "../evidence/runners/results.ts";
import { valueAt } from "../text/data.ts";

/** How a project is prepared and tested. */
interface Commands {
  setup?: string;
  test?: string;
}

/** A lock file, the command that installs from it, and the one that runs the `test` script. */
const NODE_MANAGERS = [
  ["pnpm-lock.yaml", "pnpm install --frozen-lockfile", "pnpm test"],
  ["yarn.lock", "yarn install --frozen-lockfile", "yarn test"],
  ["bun.lock", "bun install --frozen-lockfile", "bun run test"],
  ["bun.lockb", "bun install --frozen-lockfile", "bun run test"],
  ["package-lock.json", "npm ci", "npm test"],
];

/** A file that marks a kind of project, what it must hold, and the commands that go with it. The first to fit wins. */
const PROJECTS: [string, RegExp, Commands][] = [
  ["Makefile", /^test[ \t]*:(?!=)/m, { test: "make test" }],
  ["deno.json", /"test"\s*:\s*"/, { test: "deno task test" }],
  ["deno.json", /^/, { test: "deno test -A" }],
  ["deno.jsonc", /^/, { test: "deno test -A" }],
  ["Cargo.toml", /^/, { test: "cargo test" }],
  ["go.mod", /^/, { test: "go test ./..." }],
  ["uv.lock", /^name = "pytest"/m, { setup: "uv sync --frozen", test: "uv run pytest" }],
  ["poetry.lock", /^name = "pytest"/m, { setup: "poetry install", test: "poetry run pytest" }],
  ["Gemfile", /rspec/, { setup: "bundle install", test: "bundle exec rspec" }],
  ["composer.json", /"phpunit\/phpunit"/, { setup: "composer install", test: "vendor/bin/phpunit" }],
  ["gradlew", /^/, { test: "./gradlew test" }],
  ["build.gradle", /^/, { test: "gradle test" }],
  ["build.gradle.kts", /^/, { test: "gradle test" }],
  ["mvnw", /^/, { test: "./mvnw -q test" }],
  ["pom.xml", /^/, { test: "mvn -q test" }],
  ["CMakeLists.txt", /enable_testing|include\(CTest\)/i, {
    test: "cmake -S . -B build && cmake --build build && ctest --test-dir build --output-on-failure",
  }],
];

/** The set-up and test commands that the files in `root` suggest. Nothing is run. */
export function detectCommands(root: string): Commands {
  const node = nodeCommands(root);
  const fitting = PROJECTS.filter(([file, content]) => {
    const text = textOf(root, file);
    return text !== undefined && content.test(text);
  }).map(([, , commands]) => commands);
  const all = [node, ...fitting, pythonCommands(root)];
  return { setup: all.find(({ setup }) => setup)?.setup, test: all.find(({ test }) => test)?.test };
}

function nodeCommands(root: string): Commands {
  let manifest: unknown;
  try {
    manifest = JSON.parse(textOf(root, "package.json") ?? "");
  } catch {
    return {};
  }
  const hasDependencies = valueAt(manifest, ["dependencies"]) ?? valueAt(manifest, ["devDependencies"]);
  const [, setup, test] = NODE_MANAGERS.find(([lock]) => existsSync(join(root, lock))) ??
    ["", hasDependencies ? "npm install --no-package-lock" : undefined, "npm test"];
  const script = valueAt(manifest, ["scripts", "test"]);
  if (typeof script === "string" && !script.includes("no test specified")) return { setup, test };
  if (existsSync(join(root, "pnpm-workspace.yaml")) && expand(root, "{packages,apps}/*/package.json").length > 0) {
    return { setup, test: "pnpm -r test" };
  }
  return { setup, test: runnersOf(root).some(({ name }) => name === "bun test") ? "bun test" : undefined };
}

/** Not `tox`, which installs from the network each time. A `src/` layout is not importable until it is on the path. */
function pythonCommands(root: string): Commands {
  const has = (pattern: string): boolean => expand(root, pattern).length > 0;
  const [pytest, unittest] = ["pytest", "unittest"].map((name) =>
    runnersOf(root).some((runner) => runner.name === name)
  );
  if (!pytest && !unittest) return {};
  // unittest looks only into folders that are packages.
  const folder = ["tests", "test"].find((name) => has(`${name}/test*.py`) && !has(`${name}/__init__.py`));
  const runner = pytest ? "pytest" : folder ? `unittest discover -s ${folder}` : "unittest";
  return { test: `${has("src/{*,*/*}.py") ? "PYTHONPATH=src " : ""}python3 -m ${runner}` };
}

/** The files whose content decides what a Node project installs, if a copy of its `node_modules` is as good. */
export function detectCacheKey(root: string): string[] | undefined {
  const lock = NODE_MANAGERS.map(([lock]) => lock).find((lock) => existsSync(join(root, lock)));
  // pnpm writes the checkout's path into its scripts, and Yarn 2 installs outside node_modules.
  if (!lock || lock === "pnpm-lock.yaml" || existsSync(join(root, ".yarnrc.yml"))) return undefined;
  const manifest = textOf(root, "package.json") ?? "";
  const installsOwnCode = /"(workspaces|(pre|post)?(install|prepare)|prepublish)"\s*:|:\s*"(file:|link:)/;
  const hasDependencies = /"(devD|d)ependencies"\s*:\s*\{\s*"/.test(manifest);
  if (!hasDependencies || installsOwnCode.test(manifest) || existsSync(join(root, "binding.gyp"))) return undefined;
  return [
    "package.json",
    lock,
    ...[".npmrc", ".nvmrc", ".node-version"].filter((name) => existsSync(join(root, name))),
  ];
}

function textOf(root: string, path: string): string | undefined {
  const text = readWorkspaceText(root, path);
  return typeof text === "string" ? text : undefined;
}

/** A short commented gatehouse.yaml. What was not found is there as a comment to fill in. */
export function starterConfig(
  agent: AgentKind | undefined,
  { setup, test }: Commands,
  pipeline: string,
  cacheKey?: string[],
): string {
  const cache = cacheKey
    ? "\n  # Stands in for set-up while these files are the same." +
      `\n  cache: { key: [${cacheKey.join(", ")}], paths: [node_modules] }`
    : "";
  const unless = (found: unknown): string => found ? "" : "# ";
  return `# Gatehouse's configuration. \`gatehouse schema\` lists every key; \`gatehouse doctor\` checks this file.

agents:
  # The kinds are opencode, claude, codex, copilot, gemini, acp and command. Add \`model: NAME\` to choose a model.
  ${unless(agent)}default: { kind: ${agent ?? "opencode"} }

workspace:
  # Prepares each fresh checkout.
  ${unless(setup)}setup: ${setup ?? "make deps"}${cache}
  # Runs the project's tests.
  ${unless(test)}test: ${test ?? "make test"}
  # Untracked files that a checkout needs. They are never committed.
  # copy: [.env]

# limits: { retries: 1, repairs: 2, timeout: 60m, cost_usd: 10 }

# full, express, quick, factory, recon or a file's path. \`gatehouse init --eject NAME\` copies a built-in one for editing.
pipeline: ${pipeline}
`;
}
