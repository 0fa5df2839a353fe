import assert from "node:assert/strict";
import { spawnSync } from "node:child_process";
import * as fs from "node:fs";
import { join } from "node:path";
import * as fc from "fast-check";
import { maskedPieces } from "../../lib/engine/transfer/export.ts";
import { givenCalculator, SECRET } from "../support/calculator.ts";
import { page } from "../support/docs.ts";
import { BINARY, scenario } from "../support/scene.ts";
import { documentStep, given, promptOf, turns } from "../support/scripted.ts";

const KEY = "sk-test-5f1d0c9a77e2";

/** Another clone of the scene's repository, with a GATEHOUSE_HOME of its own. */
function clone(scene, name) {
  const [cwd, home] = [join(scene.dir, name), join(scene.dir, `${name}-state`)];
  scene.git("clone", "-q", "--no-local", scene.repo, cwd);
  const options = (env) => ({ cwd, env: { GATEHOUSE_HOME: home, ...env } });
  const exits = (code, args, env) => scene.exits(code, args, options(env));
  const git = (...args) => scene.git("-C", cwd, ...args);
  const runs = async () => JSON.parse((await exits(0, ["runs", "--json"])).stdout);
  const traces = () => git("for-each-ref") + git("worktree", "list") + git("count-objects", "-v");
  return { cwd, home, options, exits, git, runs, traces };
}

/** A repository with all that the export holds, whose files are checked out. */
function opened(scene, file) {
  const dir = fs.mkdtempSync(join(scene.dir, "opened-"));
  const git = (...args) => scene.git("-C", dir, ...args);
  scene.git("clone", "-q", scene.repo, dir);
  git("fetch", "-q", file, "refs/gatehouse/*:refs/gatehouse/*");
  git("checkout", "-q", "refs/gatehouse/files");
  return { dir, git };
}

const allObjects = (git) => git("cat-file", "--batch-all-objects", "--batch");

scenario("a run is exported at a checkpoint, finished in another clone, and cannot land twice", async (scene) => {
  const workspace = { setup: 'pwd >> "$OUT/set-up"' };
  givenCalculator(scene, 'prd-*) echo "my key is $MY_API_KEY"; prd ;;', { workspace });
  const file = join(scene.dir, "run.bundle");
  const env = { MY_API_KEY: KEY };
  await scene.exits(3, ["run", `add two numbers, with ${KEY}`], { env });
  for (let phase = 0; phase < 2; phase++) await scene.exits(3, ["approve"], { env });
  const before = await scene.state();
  scene.write({ "notes.txt": "An edit by the reviewer.\n" }, before.worktree_path);
  const logins = ["vault/history/auth.json", "vault/by-second/history/auth.json"];
  scene.write(Object.fromEntries(logins.map((path) => [path, "an agent's own login"])), before.run_dir);
  await scene.exits(0, ["export", file], { env });
  assert.deepEqual(await scene.state(), before);
  assert.doesNotMatch(before.run_id, /sk-/);
  assert.equal(fs.statSync(file).mode & 0o777, 0o600);
  const contents = allObjects(opened(scene, file).git);
  assert.deepEqual([SECRET, KEY, "own login"].map((text) => contents.includes(text)), [true, false, false]);

  const laptop = clone(scene, "laptop");
  const ran = () => [turns(scene), scene.read("set-up", scene.out)];
  const ranBefore = ran();
  const { stdout } = await laptop.exits(0, ["import", file]);
  for (const command of ["seal: sh test/sealed.sh", "build: sh open.sh", "setup: pwd"]) {
    assert.ok(stdout.includes(command));
  }
  assert.deepEqual(ran(), ranBefore);
  const [moved] = await laptop.runs();
  assert.deepEqual([moved.waiting, moved.checkpoints], [before.waiting, before.checkpoints]);
  assert.ok(moved.worktree_path.startsWith(laptop.home) && moved.repository.root === laptop.cwd);
  assert.ok(!allObjects(laptop.git).includes(SECRET) && !allObjects(scene.git.bind(scene)).includes(SECRET));
  assert.match((await laptop.exits(2, ["import", file])).stderr, /already here/);

  // The first answer only has the edit validated. Hardening then finds no session, and is told the whole task.
  for (let answers = 0; answers < 2; answers++) await laptop.exits(3, ["skip"]);
  assert.equal(turns(scene).at(-2), "harden harden -");
  assert.match(promptOf(scene, "harden", 1), /add two numbers/);
  await laptop.exits(0, ["approve", "--merge"]);
  assert.equal(laptop.git("show", "--name-only", "--format=", "main"), "calc.sh\nnotes.txt\nopen.sh");
  assert.equal(scene.read("calc.sh", laptop.cwd), scene.read("calc-right", scene.out));

  scene.git("pull", "-q", "--ff-only", laptop.cwd, "main");
  for (let answers = 0; answers < 2; answers++) await scene.exits(3, ["skip"]);
  const second = await scene.start(["approve", "--merge"]).done;
  assert.notEqual(second.code, 0);
  assert.match(second.output, /already been delivered/);
  assert.equal(scene.git("rev-parse", "main"), laptop.git("rev-parse", "main"));
});

scenario(
  "an export that is damaged, or leads outside its run, is refused and changes nothing (slow)",
  async (scene) => {
    given(scene, "good", { phases: [documentStep("doc", { checks: "true \u001b]hidden\u0007" })] });
    const [early, file] = [clone(scene, "early"), join(scene.dir, "run.bundle")];
    scene.commit({ "later.txt": "" });
    await scene.exits(3, ["run", "write"]);
    await scene.exits(0, ["export", file]);
    assert.match(
      (await early.exits(2, ["import", file])).stderr,
      new RegExp(`lacks commit ${scene.git("rev-parse", "main")}`),
    );

    const laptop = clone(scene, "laptop");
    const [whole, traces, bad] = [fs.readFileSync(file), laptop.traces(), join(scene.dir, "bad.bundle")];
    const refused = async (reason) => {
      assert.match((await laptop.exits(2, ["import", bad])).stderr, reason);
      assert.equal(laptop.traces(), traces);
      assert.deepEqual(fs.readdirSync(laptop.home), ["locks"]);
    };
    const flipped = whole.map((byte, index) => index === whole.length - 200 ? byte ^ 1 : byte);
    for (const bytes of ["", "text\n", whole.subarray(0, -1), flipped]) {
      fs.writeFileSync(bad, bytes);
      await refused(/is damaged/);
    }

    const { dir, git } = opened(scene, file);
    const sound = git("rev-parse", "HEAD");
    const repack = (tree) => {
      git("update-ref", "refs/gatehouse/files", git("commit-tree", "-m", "Changed", tree));
      git("bundle", "create", "-q", bad, "refs/gatehouse/files", "refs/gatehouse/work", "^main");
    };
    const replace = (name, from, to) => () => scene.write({ [name]: scene.read(name, dir).replaceAll(from, to) }, dir);
    for (
      const [change, reason] of [
        [replace("state.json", '"run_id":"', '"run_id":"../'), /not the id of a run/],
        [replace("plan.json", '"doc.md"', '"../../doc.md"'), /leads outside/],
        [replace("state.json", '"status":', '"lost":'), /is damaged/],
        [replace("export.json", '"version":', '"version":9'), /newer Gatehouse/],
        [() => fs.symlinkSync(scene.out, join(dir, "link")), /link is a link/],
      ]
    ) {
      git("reset", "-q", "--hard", sound);
      change();
      git("add", "-A");
      repack(git("write-tree"));
      await refused(reason);
    }
    const input = `${git("ls-tree", sound)}\n040000 tree ${git("rev-parse", `${sound}^{tree}`)}\t..\n`;
    repack(spawnSync("git", ["mktree"], { cwd: dir, env: scene.env, input, encoding: "utf8" }).stdout.trim());
    await refused(/leads outside/);

    assert.match((await laptop.exits(0, ["import", file])).stdout, /doc: true \\u\{1b\}\]hidden/);
    assert.match((await scene.exits(2, ["export", "README.md"])).stderr, /already exists/);
    await scene.exits(2, ["export", bad], { env: { GATEHOUSE_RUN: "a-run" } });
    scene.write({ "config.txt": KEY }, (await scene.state()).worktree_path);
    assert.match((await scene.exits(2, ["export", file], { env: { MY_API_KEY: KEY } })).stderr, /is in config.txt,/);
    assert.deepEqual(fs.readFileSync(file), whole);
  },
);

scenario("a kill during export or import loses and doubles nothing (slow)", async (scene) => {
  given(scene, "if [ $reason = start ]; then put draft.txt half; finish error ',\"fatal\":true'; exit 1; fi; good", {
    limits: { retries: 0, repairs: 0 },
  });
  await scene.exits(1, ["run", "write"]);
  const [file, before] = [join(scene.dir, "run.bundle"), await scene.state()];
  for (const [index, point] of ["any:1:before", "any:1"].entries()) {
    const env = { GATEHOUSE_FAILPOINT: point };
    assert.equal((await scene.start(["export", file], { env }).done).signal, "SIGKILL");
    assert.equal(fs.existsSync(file), index === 1);
    assert.deepEqual(await scene.state(), before);
  }
  const laptop = clone(scene, "laptop");
  for (const [index, point] of ["any:1:before", "any:1"].entries()) {
    const { signal } = await scene.start(["import", file], laptop.options({ GATEHOUSE_FAILPOINT: point })).done;
    assert.deepEqual([signal, (await laptop.runs()).length], ["SIGKILL", index]);
  }
  await laptop.exits(2, ["import", file]);
  await laptop.exits(3, ["resume"]);
  await laptop.exits(3, ["approve"]);
  await laptop.exits(0, ["approve", "--merge"]);
  assert.equal(laptop.git("show", "--name-only", "--format=", "main"), "doc.md\ndraft.txt");
  assert.equal(laptop.git("worktree", "list").split("\n").length, 1);
});

scenario("the manual's job exports a run that lands elsewhere, with no set-up that it does not need", async (scene) => {
  given(scene, "good", { workspace: { setup: 'pwd >> "$OUT/set-up"' } });
  fs.symlinkSync(BINARY[0], join(scene.bin, "gatehouse"));
  scene.write({ "job.sh": /```sh\n(#!\/bin\/sh[^]*?)```/.exec(page("docs/guides/automation.md"))[1] }, scene.dir);
  const file = join(scene.dir, "run.bundle");
  const env = { ...scene.env, TMPDIR: scene.dir };
  const job = spawnSync(join(scene.dir, "job.sh"), [scene.repo, "write", file], { env, encoding: "utf8" });
  assert.equal(job.status, 0, job.stdout + job.stderr);
  await scene.exits(0, ["import", file]);
  await scene.exits(0, ["approve", "--merge"]);
  assert.ok(scene.exists("doc.md"));
  assert.equal(scene.read("set-up", scene.out).trim().split("\n").length, 1);
});

Deno.test("keys are masked wherever a stream is cut into chunks, and no other byte changes", async () => {
  const keys = ["sk-0123456789abcdef", "-----BEGIN-----\nschlüssel\n-----END-----"];
  const part = fc.oneof(fc.constantFrom(...keys, "\n", "é"), fc.nat(20_000).map((length) => "x".repeat(length)));
  const holds = fc.asyncProperty(fc.array(part), fc.integer({ min: 500, max: 30_000 }), async (parts, size) => {
    const bytes = Buffer.from(parts.join(""));
    // One chunk ends inside each key.
    const ends = [...bytes.toString("latin1").matchAll(/0123|\nschl/g)].map(({ index }) => index + 1)
      .concat(Array.from({ length: bytes.length / size }, (_, index) => index * size), bytes.length).sort((a, b) =>
        a - b
      );
    const chunks = ends.map((end, index) => bytes.subarray(ends[index - 1] ?? 0, end));
    const pieces = await Array.fromAsync(maskedPieces(chunks, keys));
    const masked = Buffer.from(pieces.map(({ text }) => text).join(""), "latin1").toString();
    assert(masked === parts.map((it) => keys.includes(it) ? "[redacted]" : it).join(""));
    assert.equal(pieces.some(({ hadKey }) => hadKey), parts.some((it) => keys.includes(it)));
  });
  await fc.assert(holds, { seed: 1, numRuns: 60 });
});
