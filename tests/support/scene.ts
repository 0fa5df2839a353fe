import { spawn, spawnSync } from "node:child_process";
import * as fs from "node:fs";
import { tmpdir } from "node:os";
import { dirname, join } from "node:path";
import { fileURLToPath } from "node:url";
import { FORMAT_VERSION } from "../../lib/run/status.ts";
import { namesIn, remove } from "../../lib/system/files.ts";
import { LANDLOCK_SINCE, landlockVersion } from "../../lib/system/sandbox/landlock.ts";
import { sandboxProblem } from "../../lib/system/sandbox/sandbox.ts";

export const ROOT = fileURLToPath(new URL("../..", import.meta.url));
export const BINARY = [join(ROOT, "dist/gatehouse")];
export const FROM_SOURCE = [Deno.execPath(), "run", "-A", join(ROOT, "main.ts")];

/** The ways to run Gatehouse, by the name that a test gives each. */
export const RUNTIMES = Object.entries({ "the binary": BINARY, "Deno (slow)": FROM_SOURCE });

/** What a test's PATH holds besides its own programs. No agent installed on this machine can be found through it. */
const BASE_PROGRAMS = `git sh bash bwrap awk basename cat chmod cmp cp cut date diff dirname env false find grep head id
  kill ln ls mkdir mkfifo mktemp mv nohup printf ps readlink rm rmdir sed seq setsid sleep sort stty tail tee test touch tr
  true uname wc yes mount unshare`.split(/\s+/);

/** Where a program is on the PATH that the tests were started with. */
export function which(program) {
  return process.env.PATH.split(":").map((dir) => join(dir, program)).find((path) => fs.existsSync(path));
}

/**
 * Test options that skip a test on a machine without these programs; "bwrap" must also be able to start, and
 * "landlock" is the kernel's. Where `TEST_EVERYTHING` is set, as in CI, nothing is skipped.
 */
export function needs(...programs) {
  const usable = (program) => which(program) && (program !== "bwrap" || sandboxProblem("required") === null);
  const isThere = (program) => program === "landlock" ? landlockVersion() >= LANDLOCK_SINCE.moving : usable(program);
  return { ignore: !process.env.TEST_EVERYTHING && !programs.every(isThere) };
}

/** Resolves with the first truthy result of `condition`; fails after `limitMs`. */
export async function until(condition, what = String(condition), limitMs = 60_000) {
  const deadline = Date.now() + limitMs;
  for (;;) {
    const result = await condition();
    if (result) return result;
    if (Date.now() > deadline) throw new Error(`gave up waiting for ${typeof what === "function" ? what() : what}`);
    await new Promise((resolve) => setTimeout(resolve, 15));
  }
}

/** Whether a process exists and is not a zombie. */
export function isAlive(pid) {
  const state = spawnSync("ps", ["-o", "stat=", "-p", String(pid)], { encoding: "utf8" }).stdout.trim();
  return state !== "" && !state.startsWith("Z");
}

/** The files under `folder` that hold this text, or match this regular expression. */
export function filesHolding(folder, pattern) {
  const holds = (bytes) =>
    typeof pattern === "string" ? bytes.includes(pattern) : bytes.toString("latin1").match(pattern);
  return fs.readdirSync(folder, { withFileTypes: true }).flatMap((entry) => {
    const path = join(folder, entry.name);
    if (entry.isDirectory()) return filesHolding(path, pattern);
    return entry.isFile() && holds(fs.readFileSync(path)) ? [path] : [];
  });
}

/** The files of this name that are two folders below `folder`. */
function filesNamed(folder, name) {
  const below = (dir) => namesIn(dir).map((entry) => join(dir, entry));
  return below(folder).flatMap(below).map((dir) => join(dir, name)).filter((path) => fs.existsSync(path));
}

function wordsOf(pid, file) {
  try {
    return fs.readFileSync(`/proc/${pid}/${file}`, "latin1").split("\0");
  } catch {
    return [];
  }
}

/** A throw-away world: a repository with one commit, and its own HOME, GATEHOUSE_HOME and PATH. */
export class Scene {
  program = BINARY;
  #children = new Set();

  /** It is made in the folder `parent`. */
  constructor(files = { "README.md": "A project.\n" }, parent = tmpdir()) {
    this.dir = fs.realpathSync(fs.mkdtempSync(join(parent, "gatehouse-test-")));
    this.repo = join(this.dir, "repo");
    this.home = join(this.dir, "home");
    this.bin = join(this.dir, "bin");
    /** Outside the repository and writable in the sandbox: where scripted agents leave evidence. */
    this.out = join(this.dir, "out");
    this.env = {
      PATH: this.bin,
      HOME: this.home,
      GATEHOUSE_HOME: join(this.dir, "state"),
      GIT_CONFIG_NOSYSTEM: "1",
      LANG: "C.UTF-8",
      DENO_DIR: process.env.DENO_DIR ?? join(process.env.HOME, ".cache/deno"),
      DENO_NO_UPDATE_CHECK: "1",
      OUT: this.out,
    };
    for (const dir of [this.repo, this.home, this.bin, this.out]) fs.mkdirSync(dir);
    this.allow(...BASE_PROGRAMS);
    fs.writeFileSync(join(this.home, ".gitconfig"), "[user]\nname = Tester\nemail = tester@example.invalid\n");
    this.configureUser();
    this.git("init", "-q", "-b", "main");
    this.commit(files);
  }

  /**
   * Writes the user's own configuration. It shows the scene to the sandbox, whose /tmp is private, and lets `out` be
   * written. Where nothing can confine, it turns the sandbox off.
   */
  configureUser(settings = {}) {
    const share = [this.dir, { path: this.out, writable: true }];
    const workspace = { share, ...sandboxProblem("auto") && { sandbox: "off" } };
    this.write({ ".config/gatehouse/config.yaml": JSON.stringify({ workspace, ...settings }) }, this.home);
  }

  /** Puts programs of this machine on the scene's PATH. */
  allow(...programs) {
    for (const program of programs) {
      const path = which(program);
      if (path && !fs.existsSync(join(this.bin, program))) fs.symlinkSync(path, join(this.bin, program));
    }
  }

  /** Makes bubblewrap fail as it does on Ubuntu 24.04, which leaves Landlock. */
  withoutBubblewrap() {
    fs.rmSync(join(this.bin, "bwrap"), { force: true });
    this.write({ bwrap: "#!/bin/sh\necho 'bwrap: setting up uid map: Permission denied' >&2; exit 1" }, this.bin);
  }

  /** Writes files, relative to the repository unless `dir` is given. Those that start with `#!` are executable. */
  write(files, dir = this.repo) {
    for (const [path, content] of Object.entries(files)) {
      fs.mkdirSync(dirname(join(dir, path)), { recursive: true });
      fs.writeFileSync(join(dir, path), content, { mode: String(content).startsWith("#!") ? 0o755 : 0o644 });
    }
  }

  read(path, dir = this.repo) {
    return fs.readFileSync(join(dir, path), "utf8");
  }

  exists(path, dir = this.repo) {
    return fs.existsSync(join(dir, path));
  }

  /** The files under `dir`, by default GATEHOUSE_HOME, whose text has `pattern` in it. */
  filesHolding(pattern, dir = this.env.GATEHOUSE_HOME) {
    return filesHolding(dir, pattern);
  }

  commit(files, message = "Add files") {
    this.write(files);
    this.git("add", "--", ...Object.keys(files));
    this.git("commit", "-q", "--allow-empty", "-m", message);
  }

  git(...args) {
    const result = spawnSync("git", args, { cwd: this.repo, env: this.env, encoding: "utf8" });
    if (result.status !== 0) throw new Error(`git ${args.join(" ")}: ${result.stderr}`);
    return result.stdout.trimEnd();
  }

  /** Starts Gatehouse. `done` resolves with its exit code and output; `output()` is what it has printed so far. */
  start(args, { cwd = this.repo, env = {}, input = "" } = {}) {
    const child = spawn(this.program[0], [...this.program.slice(1), ...args], { cwd, env: { ...this.env, ...env } });
    this.#children.add(child);
    let stdout = "", stderr = "";
    child.stdout.setEncoding("utf8").on("data", (text) => stdout += text);
    child.stderr.setEncoding("utf8").on("data", (text) => stderr += text);
    child.stdin.on("error", () => {}).end(input);
    const done = new Promise((resolve) =>
      child.on("close", (code, signal) => {
        this.#children.delete(child);
        resolve({ code, signal, stdout, stderr, output: stdout + stderr });
      })
    );
    return { child, done, output: () => stdout + stderr };
  }

  /** Runs Gatehouse to its end, and fails unless it exits with `code`. */
  async exits(code, args, options) {
    const result = await this.start(args, options).done;
    if (result.code !== code) {
      throw new Error(
        `gatehouse ${args.join(" ").slice(0, 200)} exited ${result.code}, not ${code}:\n${result.output}`,
      );
    }
    return result;
  }

  /** What `status --json` prints. */
  async state(...args) {
    return this.#storedStatus(...args) ?? JSON.parse((await this.start(["status", "--json", ...args]).done).stdout);
  }

  /** The same without starting the program, where the stored status says it all: its run rests, and its target has not moved. */
  #storedStatus(option, id) {
    const files = filesNamed(join(this.env.GATEHOUSE_HOME, "runs"), "state.json")
      .filter((path) => option === undefined || path.includes(`/${id}/`));
    try {
      const { state: _, ...status } = files.length === 1 ? JSON.parse(fs.readFileSync(files[0], "utf8")) : null;
      const { version, repository: { git_dir, branch, base }, waiting, delivery, run_dir } = status;
      const rests = !["running", "queued"].includes(status.status) && run_dir === dirname(files[0]);
      if (version !== FORMAT_VERSION || !rests || this.read(`refs/heads/${branch}`, git_dir) !== `${base}\n`) {
        return null;
      }
      const outlook = { is: "current", tip: base, conflicts: [] };
      return waiting?.delivery ? { ...status, delivery: { ...delivery, outlook } } : status;
    } catch {
      return null;
    }
  }

  /** The run's journal. */
  async events(...args) {
    const { stdout } = await this.exits(0, ["logs", "--json", ...args]);
    return stdout.split("\n").filter(Boolean).map((line) => JSON.parse(line));
  }

  /** The ids of the live processes that came from this scene, known by their environment. Linux only. */
  pids() {
    const pids = fs.existsSync("/proc") ? fs.readdirSync("/proc").filter((name) => /^\d+$/.test(name)) : [];
    return pids.filter((pid) => wordsOf(pid, "environ").includes(`OUT=${this.out}`));
  }

  /** The command lines of those processes. */
  processes() {
    return this.pids().map((pid) => wordsOf(pid, "cmdline").join(" "));
  }

  /** Asking Gatehouse would cost every test a start of the program. */
  #mayHaveEngine() {
    const runs = join(this.env.GATEHOUSE_HOME, "runs");
    return fs.existsSync(runs) && (!fs.existsSync("/proc") || this.pids().length > 0);
  }

  async dispose() {
    const closed = [...this.#children].map((child) => new Promise((resolve) => child.on("close", resolve)));
    for (const child of this.#children) child.kill("SIGTERM");
    await Promise.all(closed);
    if (this.#mayHaveEngine()) {
      const { stdout } = await this.start(["runs", "--all", "--json"], { cwd: this.dir }).done;
      for (const run of JSON.parse(stdout || "[]").filter((run) => ["running", "queued"].includes(run.status))) {
        await this.start(["stop", "--run", run.run_id], { cwd: this.dir }).done;
      }
    }
    remove(this.dir);
  }
}

/** A test that gets a new scene, which is removed afterwards. `make test` leaves one named "(slow)" to `make test-slow`. */
export function scenario(name, body, options = {}) {
  if (process.env.SKIP_SLOW && name.includes("(slow)")) return;
  Deno.test({
    name,
    ...options,
    async fn(t) {
      const scene = new Scene();
      // These commands are over before compiling them to machine code would pay.
      scene.env.BUN_JSC_useBaselineJIT = "0";
      try {
        await body(scene, t);
      } finally {
        await scene.dispose();
      }
    },
  });
}
