import assert from "node:assert/strict";
import { execFileSync, spawnSync } from "node:child_process";
import { createHash } from "node:crypto";
import * as fs from "node:fs";
import { join } from "node:path";
import { needs, ROOT, scenario, until, which } from "./support/scene.ts";
import { given } from "./support/scripted.ts";

const NOBODY = 65534;
const run = (program, args, options) => execFileSync(program, args, { encoding: "utf8", stdio: "pipe", ...options });

/** A command line that runs its arguments as an ordinary user, with no network. */
function unprivilegedAndOffline() {
  if (process.getuid() !== 0) return [which("bwrap"), "--dev-bind", "/", "/", "--unshare-net"];
  return [which("unshare"), "--net", which("setpriv"), `--reuid=${NOBODY}`, `--regid=${NOBODY}`, "--clear-groups"];
}

scenario("an unpacked archive runs the demo as an ordinary user, offline, with only git and sh", (scene) => {
  run(Deno.execPath(), ["run", "-A", "--no-check", "scripts/release.ts", scene.out, "here"], { cwd: ROOT });
  const [sum, archive] = scene.read("SHA256SUMS", scene.out).trim().split(/ +/);
  assert.equal(createHash("sha256").update(fs.readFileSync(join(scene.out, archive))).digest("hex"), sum);
  run("tar", ["-xzf", archive], { cwd: scene.out });
  const unpacked = join(scene.out, archive.replace(".tar.gz", ""));
  assert.match(scene.read("LICENCES.txt", unpacked), /^Bun [^]*^commander [^]*Permission is hereby granted[^]*^zod /m);
  assert.match(scene.read("gatehouse.1", unpacked), /^\.TH GATEHOUSE 1/);

  const [bin, home, temporary] = ["only", "empty", "tmp"].map((name) => join(scene.dir, name));
  for (const folder of [bin, home, temporary]) fs.mkdirSync(folder);
  for (const program of ["git", "sh"]) fs.symlinkSync(which(program), join(bin, program));
  fs.chmodSync(scene.dir, 0o755);
  fs.chmodSync(temporary, 0o777);
  const [program, ...args] = [...unprivilegedAndOffline(), join(unpacked, "gatehouse"), "demo"];
  const env = { PATH: bin, HOME: home, GATEHOUSE_HOME: join(home, "state"), TMPDIR: temporary };
  const { status, stdout, stderr } = spawnSync(program, args, { cwd: home, env, encoding: "utf8" });
  assert.equal(status, 0, stdout + stderr);
  assert.match(stdout, /gap 20% before, 0% after 1 cycle[^]*was delivered/);
  assert.deepEqual(fs.readdirSync(home), []);
}, needs("bwrap", "unshare", "setpriv"));

scenario("a clone from a git URL installs with deno install, and runs a detached engine", async (scene) => {
  // The files as they are now, committed or not.
  const origin = join(scene.dir, "origin"), clone = join(scene.dir, "clone");
  for (const path of ["main.ts", "deno.json", "deno.lock", "lib"]) {
    fs.cpSync(join(ROOT, path), join(origin, path), { recursive: true });
  }
  for (const args of [["init", "-q"], ["add", "-A"], ["commit", "-qm", "Source"]]) scene.git("-C", origin, ...args);
  scene.git("clone", "-q", `file://${origin}`, clone);

  fs.symlinkSync(Deno.execPath(), join(scene.bin, "deno"));
  const install = "install --global --allow-all --config deno.json --name gatehouse".split(" ");
  run(Deno.execPath(), [...install, "--root", scene.out, "main.ts"], { cwd: clone });
  scene.program = [join(scene.out, "bin/gatehouse")];
  given(scene, "good");
  await scene.exits(0, ["run", "--detach", "--skip-all", "a goal"]);
  await until(async () => (await scene.state()).status !== "running");
  await scene.exits(0, ["approve", "--merge"]);
  assert.match(scene.read("doc.md"), /Turn 1/);
});

scenario("make install puts the program, its manual page and completions under PREFIX", async (scene) => {
  run("make", ["install", `PREFIX=${scene.out}`, "--assume-old=dist/gatehouse"], { cwd: ROOT });
  scene.program = [join(scene.out, "bin/gatehouse")];
  assert.equal(scene.read("share/man/man1/gatehouse.1", scene.out), (await scene.exits(0, ["man"])).stdout);
  assert.match(scene.read("share/zsh/site-functions/_gatehouse", scene.out), /^#compdef gatehouse/);
});

scenario("the binary loads neither .env nor runtime configuration from the folder that it runs in", async (scene) => {
  given(scene, 'echo "[$FROM_DOTENV]"; good');
  scene.write({
    ".env": "FROM_DOTENV=loaded\nGATEHOUSE_RUN=loaded\n",
    "bunfig.toml": 'preload = ["./preload.js"]\n',
    "preload.js": "process.exit(9);\n",
  });
  assert.match((await scene.exits(3, ["run", "a goal"])).stdout, /│ \[\]/);
  await scene.exits(3, ["approve"]);
});
