import assert from "node:assert/strict";
import { chmodSync, existsSync, readFileSync, readlinkSync, rmSync, symlinkSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { Comparison, revertFile } from "../../lib/git/comparison.ts";
import { scenario } from "../support/scene.ts";

const numbered = (amount) => Array.from({ length: amount }, (_, index) => `line ${index + 1}\n`).join("");
const latin1 = (text) => Buffer.from(text, "latin1");

scenario("files are compared and their changes taken back, byte for byte, whatever kind they are", async (scene) => {
  const at = (path) => join(scene.repo, path);
  const original = `caf\xe9\n${numbered(20)}end`;
  writeFileSync(at("latin.txt"), latin1(original));
  symlinkSync("here", at("link"));
  scene.git("add", "--all");
  scene.commit({
    ".gitattributes": "* -diff\n*.bat text eol=crlf\n",
    "run.bat": "one\r\ntwo\r\n",
    "gone.txt": "gone\n",
    "old name.txt": numbered(30),
    "tool.sh": "true\n",
  });
  writeFileSync(at("latin.txt"), latin1(original.replace("line 2\n", "tw\xf6\n") + "\nmore\n"));
  for (const path of ["gone.txt", "old name.txt", "link"]) rmSync(at(path));
  symlinkSync("there", at("link"));
  chmodSync(at("tool.sh"), 0o755);
  scene.git("add", "--all");
  scene.commit({ "run.bat": "one\r\n2\r\n", "n[e]w/日本.txt": numbered(30) + "31\n", "added.txt": "@@ -1 +1 @@ é\n" });

  const place = { cwd: scene.repo };
  const comparison = new Comparison(place, "HEAD~", "HEAD", false);
  const files = await comparison.files();
  const diffs = await comparison.read(files);
  const of = (path) => ({
    file: files.find((it) => it.path === path),
    ...diffs[files.findIndex((it) => it.path === path)],
  });
  const extents = (path) => of(path).changes.map((it) => [it.oldStart, it.oldEnd, it.newStart, it.newEnd]);
  assert.equal(of("n[e]w/日本.txt").file.before.path, "old name.txt");
  assert.equal(of("added.txt").after, "@@ -1 +1 @@ é\n");
  assert.deepEqual(["latin.txt", "n[e]w/日本.txt", "added.txt", "gone.txt", "tool.sh"].map(extents), [
    [[2, 3, 2, 3], [21, 22, 21, 23]],
    [[30, 30, 30, 31]],
    [[0, 0, 0, 1]],
    [[0, 1, 0, 0]],
    [],
  ]);

  const undo = await revertFile(place, of("latin.txt").file, of("latin.txt").changes.slice(1));
  assert.deepEqual(readFileSync(at("latin.txt")), latin1(original.replace("line 2\n", "tw\xf6\n")));
  await assert.rejects(revertFile(place, of("latin.txt").file, null), /has changed since it was shown/);
  await undo();

  const undos = [];
  for (const file of files) undos.push(await revertFile(place, file, null));
  assert.deepEqual([scene.read("run.bat"), readlinkSync(at("link"))], ["one\r\ntwo\r\n", "here"]);
  assert.deepEqual(["gone.txt", "old name.txt", "added.txt", "n[e]w"].map((it) => existsSync(at(it))), [
    true,
    true,
    false,
    false,
  ]);
  for (const undo of undos) await undo();
  assert.equal(scene.git("status", "--porcelain"), "");

  scene.write({ "gone.txt": "written since\n" });
  await assert.rejects(revertFile(place, of("gone.txt").file, null), /left as it is/);
});
