import assert from "node:assert/strict";
import { readFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { filesUnder } from "../lib/system/files.ts";
import { KINDS } from "../lib/steps/kinds.ts";
import { ROOT } from "./support/scene.ts";

const SOURCES = new Map(
  filesUnder(join(ROOT, "lib")).filter((path) => path.endsWith(".ts"))
    .map((path) => [path, readFileSync(join(ROOT, "lib", path), "utf8")]),
);

/** Each import between two of the sources, dynamic ones and those of types included. */
function importsOf(sources) {
  return [...sources].flatMap(([path, text]) =>
    [...text.matchAll(/(?:from |import\(|^import )"(\.[^"]+)"/gm)].map((
      [, target],
    ) => [path, join(dirname(path), target)])
  ).filter(([, target]) => sources.has(target));
}

/** A cycle among the edges, as a list of names; undefined if there is none. */
function cycleIn(edges) {
  const targets = Map.groupBy(edges.filter(([from, to]) => from !== to), ([from]) => from);
  const clean = new Set();
  const visit = (name, trail) => {
    if (trail.includes(name)) return [...trail.slice(trail.indexOf(name)), name];
    if (clean.has(name)) return undefined;
    for (const [, to] of targets.get(name) ?? []) {
      const cycle = visit(to, [...trail, name]);
      if (cycle) return cycle;
    }
    clean.add(name);
  };
  return [...targets.keys()].map((name) => visit(name, [])).find(Boolean);
}

/** The cycles between files, between folders, and between whole trees of folders at each depth. */
function cyclesIn(sources) {
  const edges = importsOf(sources);
  const trees = [1, 2].map((depth) => (path) => path.split("/").slice(0, depth).join("/"));
  return [(path) => path, dirname, ...trees].flatMap((nameOf) =>
    cycleIn(edges.map((edge) => edge.map(nameOf)))?.join(" -> ") ?? []
  );
}

Deno.test("imports go one way, between files and between folders", () => {
  assert.ok(importsOf(SOURCES).length > SOURCES.size);
  assert.deepEqual(cyclesIn(SOURCES), []);
});

Deno.test("a cycle between two folders is found, even where no two files form one", () => {
  const sources = { "a/x.ts": 'import "../b/y.ts"', "b/y.ts": "", "b/z.ts": 'await import("../a/w.ts")', "a/w.ts": "" };
  assert.equal(cyclesIn(new Map(Object.entries(sources)))[0], "a -> b -> a");
});

/** The sources outside the `allowed` paths that hold `pattern`, apart from their comments. */
function holding(pattern, allowed, sources = SOURCES) {
  const code = (text) => text.replace(/\/\*[^]*?\*\/|^\s*\/\/.*/gm, "");
  return [...sources].filter(([path, text]) => !allowed.test(path) && pattern.test(code(text))).map(([path]) => path);
}

/** A kind's name as a string, an import of its file, or a look at a step's `kind`. Two names are ordinary words too. */
function namingAKind(sources) {
  const names = KINDS.map(({ name }) => name).filter((name) => !["agent", "run"].includes(name)).join("|");
  const pattern = new RegExp(`["'\`](${names})["'\`]|steps/(agent|command|${names})\\.ts|step\\.kind [!=]== ["'\`]`);
  // These are a turn's reasons, a move of the step loop, and the folder of a person's review.
  const others = /runDir, "review"|(reason|do)( [!=]==|:) "\w+"( \| "\w+")*|const reason = z\.enum\(\[[^\]]*\]\)/g;
  const core = [...sources].filter(([path]) => /^(run|engine|store|verify|panel|git)\//.test(path));
  return holding(pattern, /^store\/migration\.ts$/, core.map(([path, text]) => [path, text.replace(others, "")]));
}

Deno.test("the core names no kind of step", () => {
  assert.deepEqual(namingAKind(SOURCES), []);
  for (const line of ['kinds.includes("seal")', 'import { build } from "../steps/build.ts"', 'step.kind === "run"']) {
    assert.deepEqual(namingAKind([["engine/x.ts", line]]), ["engine/x.ts"], line);
  }
});

Deno.test("only lib/git starts git, only the workspace makes a checkout, and only the migration knows old formats", () => {
  assert.deepEqual(
    holding(/\b(spawn|spawnSync|execFile)\("git"|\b(git|tryGit|askGit)\((\{|place|shared|cwd)/, /^(git|demo)\//),
    [],
  );
  assert.deepEqual(holding(/\b(worktree|checkout|scratch|copy)\.(create|remove)\(/, /^engine\/workspace\//), []);
  const old = [...SOURCES].filter(([, text]) => /format[ _-]?[12]\b/i.test(text)).map(([path]) => path);
  assert.deepEqual(old, ["store/migration.ts"]);
});

Deno.test("the core reaches no file, process or clock", () => {
  const impure = [...SOURCES].filter(([path, text]) =>
    path.startsWith("run/") &&
    /"node:(fs|child_process)|Date\.now|new Date\(\)|Math\.random|\/(system|git)\//.test(text)
  );
  assert.deepEqual(impure.map(([path]) => path), []);
});

Deno.test("the reader of plans needs only text and Markdown", () => {
  const targets = importsOf(SOURCES).filter(([from]) => from.startsWith("plans/")).map(([, target]) => target);
  assert.deepEqual(new Set(targets.map(dirname)), new Set([".", "plans", "text", "contracts"]));
});
