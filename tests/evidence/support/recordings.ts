import { spawnSync } from "node:child_process";
import * as fs from "node:fs";
import { tmpdir } from "node:os";
import { dirname, join } from "node:path";
import { expand } from "../../../lib/contracts/glob.ts";
import { readResults } from "../../../lib/evidence/runners/results.ts";
import { ROOT } from "../../support/scene.ts";
import { projectIn, SUITES } from "./suites.ts";

/** Where the recordings are. A name such as `go@1.26.json` is a second version of a runner. */
export const RECORDINGS = join(ROOT, "fixtures/reports");

/** Runs a command, with the pinned runners for those that are not on PATH. */
export function shell(command, cwd) {
  const PATH = [process.env.PATH, join(ROOT, ".tools/bin"), join(ROOT, ".tools/runners/node_modules/.bin")].join(":");
  return spawnSync("sh", ["-c", command], { cwd, env: { ...process.env, PATH }, encoding: "utf8" });
}

/** Really runs a suite, and gives its exit code, its output and the reports that it wrote, by path. */
export function runSuite(suite, command, situation) {
  const dir = fs.realpathSync(fs.mkdtempSync(join(tmpdir(), "gatehouse-runner-")));
  const neutral = (text) =>
    text.replaceAll(dir, "/project").replaceAll(ROOT, "/")
      .replace(/(\/tmp|[\w/]+\/\.rustup\/toolchains)\/[\w.-]+\/(?=bin|lib|node_modules)/g, "/usr/").replace(
        /hostname="[^"]*"/g,
        'hostname="host"',
      )
      .replace(/<properties>[^]*?<\/properties>/g, "<properties/>");
  try {
    for (const [path, text] of Object.entries(projectIn(suite, situation))) {
      fs.mkdirSync(dirname(join(dir, path)), { recursive: true });
      fs.writeFileSync(join(dir, path), text);
    }
    const { status, stdout, stderr } = shell(command, dir);
    const reports = expand(dir, "**/{report,TEST-*}.xml")
      .map((path) => [path, neutral(fs.readFileSync(join(dir, path), "utf8"))]);
    return { code: status, stdout: neutral(stdout), stderr: neutral(stderr), reports: Object.fromEntries(reports) };
  } finally {
    fs.rmSync(dir, { recursive: true, force: true });
  }
}

/** Every way in which a runner was run: its name, its suite, and `output(situation)`. */
export function recordings() {
  const recorded = fs.readdirSync(RECORDINGS).flatMap((file) => {
    const { runs } = JSON.parse(fs.readFileSync(join(RECORDINGS, file), "utf8"));
    const [runner] = file.split(/[@.]/);
    return Object.keys(runs).map((style) => ({
      title: `${file.replace(".json", "")} (${style})`,
      name: `${runner} ${style}`,
      suite: SUITES[runner],
      output: (situation) => runs[style][situation],
    }));
  });
  const output = (situation) => runSuite(SUITES.shell, SUITES.shell.commands.tap, situation);
  return [...recorded, { title: "a shell script", name: "shell tap", suite: SUITES.shell, output }];
}

/** What Gatehouse reads in one recorded run. */
export function readRecording({ stdout, stderr, reports }) {
  return readResults({ stdout, stderr, reports: Object.values(reports) });
}
