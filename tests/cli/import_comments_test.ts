import assert from "node:assert/strict";
import { join } from "node:path";
import { commentsOf } from "../../lib/cli/comments.ts";
import { importComments } from "../../lib/cli/import_comments.ts";
import { UsageError } from "../../lib/errors.ts";
import { formatPlace } from "../../lib/store/comment.ts";
import { scenario } from "../support/scene.ts";

/** Gives a function that imports a file into a run whose worktree is the scene's repository, and lists what is new. */
function importer(scene) {
  scene.commit({ "src/a.ts": "one\ntwo\nthree\nfour\n" });
  const repository = { root: scene.repo, git_dir: join(scene.repo, ".git") };
  const status = { status: "waiting", run_dir: scene.out, worktree_path: scene.repo, repository };
  const comments = commentsOf(() => status);
  return async (content) => {
    const known = comments.list().length;
    scene.write({ input: content }, scene.dir);
    await importComments(join(scene.dir, "input"), status, comments);
    return comments.list().slice(known).map((comment) => `${formatPlace(comment)} | ${comment.text}`);
  };
}

scenario("GitHub's and GitLab's comments are placed at their lines as those are now", async (scene) => {
  const read = importer(scene);
  const [path, old] = ["src/a.ts", scene.git("rev-parse", "HEAD")];
  scene.commit({ [path]: "zero\none\ntwo\nthree\nfour\n" });
  const pages = [
    [{ path, start_line: 2, line: 3, side: "RIGHT", position: 3, body: "A range ][\r\nof two" }],
    [{ path, line: null, original_line: 4, original_commit_id: old, body: "Outdated" }, {
      path,
      line: 1,
      side: "LEFT",
      body: "Removed",
    }],
    [{ path, line: null, original_line: 1, original_commit_id: "1".repeat(40), body: "Rewritten" }, {
      path: "../out/x",
      line: 1,
      body: "Outside",
    }],
  ].map((page) => JSON.stringify(page)).join("");
  assert.deepEqual(await read(pages), [
    "src/a.ts:2-3 | A range ][\nof two",
    "src/a.ts:5 | Outdated",
    "src/a.ts | Removed",
    "src/a.ts | (It was at src/a.ts:1.) Rewritten",
    "the whole change | (It was at ../out/x:1.) Outside",
  ]);
  assert.deepEqual(await read(Buffer.from(`\ufeff${pages}\r\n`, "utf16le")), []);
  assert.deepEqual(await read(JSON.stringify({ comments: [{ body: "Why?" }], reviews: [{ body: "" }] })), [
    "the whole change | Why?",
  ]);
  const position = {
    head_sha: old,
    new_path: path,
    new_line: 2,
    line_range: { start: { new_line: 1 }, end: { new_line: 2 } },
  };
  const notes = [{ body: "Join these", position }, { body: "added 1 commit", system: true }, {
    body: "Done",
    resolved: true,
  }];
  assert.deepEqual(await read(JSON.stringify([{ id: "a", notes }], null, 2)), ["src/a.ts:2-3 | Join these"]);
  assert.deepEqual(await read("[]\n"), []);
});

scenario("a log's lines are placed where they can be, and a file in no known format adds nothing", async (scene) => {
  const read = importer(scene);
  const log = [
    "[INFO] building",
    "./src/a.ts:1:5: unused",
    "\x1b[31msrc/a.ts(2,1): error TS1\x1b[0m",
    "test\tRun\t2026-01-02T03:04:05.678Z /home/runner/work/p/src/a.ts:3: wrong",
    "src/a.ts:99: beyond the end",
  ];
  assert.deepEqual(await read(log.join("\r\n")), [
    "src/a.ts:1 | unused",
    "src/a.ts:2 | error TS1",
    "src/a.ts:3 | wrong",
    "the whole change | [INFO] building\nsrc/a.ts:99: beyond the end",
  ]);
  for (const bad of [" \n", "PK\0\0", '{"message": "Not Found"}', '[{"body": "cut"}, {"bo', '[{"body": "a"}, 1]']) {
    await assert.rejects(read(bad), UsageError);
  }
  assert.deepEqual(await read('{"body": "cut"}'), ["the whole change | cut"]);
});
