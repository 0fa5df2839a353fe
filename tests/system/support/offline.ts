import assert from "node:assert/strict";
import { spawn, spawnSync } from "node:child_process";
import { once } from "node:events";
import { copyFileSync, mkdtempSync, renameSync, rmSync, writeFileSync } from "node:fs";
import { createServer } from "node:http";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { text } from "node:stream/consumers";
import { fileURLToPath } from "node:url";
import { BINARY, needs, ROOT, scenario, which } from "../../support/scene.ts";

const NOBODY = 65534;
/** Scenes are made here, since the sandbox replaces /tmp whether or not the rest of it works. */
const SCENES = "/media";
const NAMES = "localhost listed.test other.test model.test db.test a.wild.test";

/**
 * A scenario that runs in a network namespace with only loopback, where a few names under `.test` lead to 127.0.0.1.
 * The test's `file` is started again in there. It has its own /run and /var/tmp.
 * The repository and GATEHOUSE_HOME lie in the scene's home folder.
 */
export function offlineScenario(file, name, body, options = {}) {
  if (process.env.OFFLINE_SCENARIO === undefined) {
    return Deno.test({ name, ...needs("bwrap", "curl", "setpriv"), ...options, fn: () => runOffline(file, name) });
  }
  if (process.env.OFFLINE_SCENARIO !== name) return;
  scenario(name, (scene) => {
    scene.allow("curl");
    scene.configureUser({ workspace: {} });
    renameSync(scene.repo, scene.repo = join(scene.home, "project"));
    scene.env.GATEHOUSE_HOME = join(scene.home, ".local/state/gatehouse");
    return body(scene);
  });
}

async function runOffline(file, name) {
  const folder = mkdtempSync(join(tmpdir(), "gatehouse-test-"));
  try {
    writeFileSync(join(folder, "hosts"), `127.0.0.1 ${NAMES}\n`, { mode: 0o644 });
    const machine = ["--dev-bind", "/", "/", "--tmpfs", SCENES, "--ro-bind", join(folder, "hosts"), "/etc/hosts"];
    const emptied = ["/run", "/var/tmp"].flatMap((path) => ["--perms", "1777", "--tmpfs", path]);
    const test = [`/.${Deno.execPath()}`, "test", "-A", "--no-check", fileURLToPath(file)];
    const child = spawn("bwrap", [...machine, ...emptied, "--unshare-net", "--die-with-parent", ...test], {
      cwd: ROOT,
      env: { ...process.env, OFFLINE_SCENARIO: name, TMPDIR: SCENES, NO_COLOR: "1" },
    });
    const [stdout, stderr] = await Promise.all([text(child.stdout), text(child.stderr), once(child, "close")]);
    assert.ok(/^ok \| 1 passed/m.test(stdout), stdout + stderr);
  } finally {
    rmSync(folder, { recursive: true });
  }
}

/** From here on Gatehouse runs as an ordinary user, who owns the scene. Tests that are not root's do so already. */
export function becomeOrdinary(scene) {
  if (process.getuid() !== 0) return;
  const binary = join(scene.dir, "gatehouse");
  copyFileSync(BINARY[0], binary);
  assert.equal(spawnSync("chown", ["-hR", `${NOBODY}:${NOBODY}`, scene.dir]).status, 0);
  scene.program = [which("setpriv"), `--reuid=${NOBODY}`, `--regid=${NOBODY}`, "--clear-groups", binary];
}

/** An HTTP server that answers with its `name` and what it was sent. It listens on loopback, or at a socket's `path`. */
export async function webServer(name, path) {
  const requests = [];
  const server = createServer(async (request, response) => {
    requests.push(request);
    response.end(`${name}${await text(request)}`);
  });
  await once(path ? server.listen(path) : server.listen(0, "127.0.0.1"), "listening");
  server.unref();
  return { server, requests, port: server.address().port };
}

/** Shell text that writes a line for each of `ways` to the file `$1`: its name, and its output or "no". */
export function trying(ways) {
  const lines = Object.entries(ways).map(([name, command]) =>
    `if said=$( (${command}) 2> /dev/null); then echo "${name}=$said"; else echo "${name}=no"; fi`
  );
  return `{\n${lines.join("\n")}\n} > "$1"\n`;
}

/** What `trying` wrote to a file of the run's worktree. */
export async function tried(scene, file) {
  const lines = scene.read(file, (await scene.state()).worktree_path).trim().split("\n");
  return Object.fromEntries(lines.map((line) => line.split(/=(.*)/).slice(0, 2)));
}
