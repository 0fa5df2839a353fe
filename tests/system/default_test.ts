// The default sandbox, row by row, under each mechanism, as root and as an ordinary user.
import assert from "node:assert/strict";
import { spawnSync } from "node:child_process";
import { chmodSync, readdirSync, rmSync } from "node:fs";
import { dirname, join } from "node:path";
import { LANDLOCK_SINCE, landlockVersion } from "../../lib/system/sandbox/landlock.ts";
import { needs, which } from "../support/scene.ts";
import { becomeOrdinary, offlineScenario, tried, trying, webServer } from "./support/offline.ts";

const GET = "curl --silent --fail --max-time 20";
const CREDENTIALS =
  `.ssh/id_ed25519 .gnupg/key .aws/credentials .config/gcloud/adc.json .kube/config .config/gh/hosts.yml
  .git-credentials .netrc .pypirc .cargo/credentials.toml .docker/config.json .local/share/keyrings/login .bash_history
  .codex/auth.json .local/share/opencode/auth.json elsewhere/kubeconfig`.split(/\s+/);
const WITHHELD =
  `GH_TOKEN AWS_SECRET_ACCESS_KEY NPM_TOKEN DATABASE_URL SSH_AUTH_SOCK GIT_ASKPASS DBUS_SESSION_BUS_ADDRESS
  TMUX OPENAI_API_KEY SPARE CARGO_TARGET_DIR CLAUDECODE`.split(/\s+/);
const HOME = {
  "Documents/thesis": "thesis",
  ".bashrc": "",
  ".profile": `export GH_TOKEN=LEAKED EDITOR=ed UNSET_TOKEN="$(echo "LEAKED here")" cache_key=own PASSED_TOKEN=again
if true; then SPARE='LEAKED
twice'; fi
. "$HOME/.secrets"`,
  ".secrets": "export BROKER=amqp://LEAKED",
  ".npmrc": "mirror",
  ".config/pip/pip.conf": "mirror",
  ".npm/old": "",
  ".cache/go-build/old": "",
  ".claude/.credentials.json": "signed-in",
  ".claude/CLAUDE.md": "",
  ".config/hub/shared": "shared",
  "results/old": "",
  ...Object.fromEntries(CREDENTIALS.map((path) => [path, "LEAKED"])),
};

/** How a scene comes to use each mechanism, what `doctor` then says, and where its reach differs from the first's. */
const MECHANISMS = {
  "bubblewrap": {
    choose(scene) {
      // All other tests mount the layer with `unshare`.
      if (spawnSync("bwrap", ["--help"]).stdout.includes("--overlay")) rmSync(join(scene.bin, "unshare"));
    },
    doctor: /bubblewrap: .* layer/,
  },
  "bubblewrap without a layer": {
    choose(scene) {
      for (const name of ["unshare", "bwrap"]) rmSync(join(scene.bin, name));
      const bwrap = `#!/bin/sh\ncase "$*" in *--overlay*) exit 1 ;; esac\nexec ${which("bwrap")} "$@"`;
      scene.write({ bwrap }, scene.bin);
    },
    doctor: /bubblewrap: .* read-only/,
    differences: { writeHome: "no", fromSetUp: "no" },
  },
  "Landlock": {
    choose: (scene) => scene.withoutBubblewrap(),
    doctor: /Landlock: /,
    differences: {
      writeHome: "no",
      fromSetUp: "no",
      temporary: "no",
      gitCredentials: "yes",
      profile: "yes ed own again",
      socket: landlockVersion() < LANDLOCK_SINCE.sockets ? "socket" : "no",
      signal: landlockVersion() < LANDLOCK_SINCE.signals ? "yes" : "no",
    },
    // It can neither take a file out of a folder that is writable, nor give a folder in place of /dev/shm.
    writesSettings: true,
    sharesMemory: true,
  },
};

async function defaultsHold(scene, mechanism, become) {
  const server = await webServer("server");
  await webServer("socket", join(scene.out, "socket"));
  chmodSync(join(scene.out, "socket"), 0o777);
  const unique = `gatehouse-test-${crypto.randomUUID()}`;
  const remote = join(scene.home, "results/remote.git");
  scene.write(HOME, scene.home);
  scene.write({ "run/theirs": "LEAKED", "var/tmp/theirs": "LEAKED", "run/systemd/resolve/stub": "resolver" }, "/");
  scene.git("init", "-q", "--bare", remote);
  scene.git("remote", "add", "origin", remote);
  scene.git("remote", "add", "forge", `http://runner:LEAKED@listed.test:${server.port}/project.git`);
  scene.git("config", "--global", "http.extraheader", "AUTHORIZATION: basic LEAKED");
  Object.assign(scene.env, Object.fromEntries(WITHHELD.map((name) => [name, "LEAKED"])), {
    KUBECONFIG: join(scene.home, "elsewhere/kubeconfig"),
    QUEUE: "amqp://LEAKED",
    ANTHROPIC_API_KEY: "the-agents-own",
    PASSED_TOKEN: "passed",
    ORDINARY: "ordinary",
    PORT: "3000",
    COMPOSE_PROJECT_NAME: "theirs",
  });

  // Each way, and what a command gets from it.
  const table = {
    // Really writable.
    share: ["echo kept > ~/results/$GATEHOUSE_STEP && echo yes", "yes"],
    signIn: ["cat ~/.claude/.credentials.json", "no"],
    session: ["echo > ~/.claude/$GATEHOUSE_STEP && cat ~/.claude/CLAUDE.md > /dev/null && echo yes", "no"],
    settings: ["cd ~/.claude && { echo x > CLAUDE.md || echo x > settings.json || echo x > hooks/x; } && echo yes"],
    // The home folder.
    readHome: ["cat ~/.npmrc ~/.config/pip/pip.conf", "mirrormirror"],
    writeHome: ["rm -rf ~/Documents && echo x >> ~/.bashrc && test ! -e ~/Documents && echo yes", "yes"],
    fromSetUp: ["cat ~/installed", "installed"],
    download: ["echo > ~/.npm/new && echo yes", "yes"],
    compile: ['cd "${XDG_CACHE_HOME:-$HOME/.cache}" && mkdir -p go-build && echo >> go-build/new && echo yes', "yes"],
    // The rest of the machine.
    machine: [`echo x > ${scene.out}/litter && echo yes`, "no"],
    project: [`echo x > ${scene.repo}/litter && echo yes`, "no"],
    ownTemporary: ['echo x > "$(mktemp)" && echo yes', "yes"],
    temporary: [`touch /tmp/${unique} /var/tmp/${unique} /run/${unique} && echo yes`, "yes"],
    memory: [`echo x > /dev/shm/${unique} && echo x > /dev/null && echo yes`, "yes"],
    theirTemporary: ["cat /run/theirs || cat /var/tmp/theirs", "no"],
    resolver: ["cat /run/systemd/resolve/stub", "resolver"],
    network: [`${GET} http://listed.test:${server.port}/`, "server"],
    socket: [`${GET} --unix-socket ${scene.out}/socket http://localhost/`, "no"],
    signal: [`kill -0 ${process.pid} && echo yes`, "no"],
    push: ["git push -q origin HEAD:refs/heads/work && echo yes", "no"],
    pushToForge: ["git push forge HEAD:refs/heads/work 2>&1 | grep -q only-at-delivery && echo refused", "refused"],
    fetch: ["git ls-remote origin && echo yes", "yes"],
    // Hidden.
    credentials: [`cd && grep -l LEAKED ${CREDENTIALS.join(" ")} | tr '\\n' ' '`, ""],
    gitCredentials: ["git config --list | grep -q LEAKED && echo yes", "no"],
    sharedCredential: ["cat ~/.config/hub/shared", "shared"],
    // Variables.
    withheld: ["env | grep LEAKED | tr '\\n' ' '", ""],
    profile: [
      '. ~/.profile; set | grep -q "[L]EAKED" && printf "yes "; echo $EDITOR $cache_key $PASSED_TOKEN',
      "ed own again",
    ],
    passed: ['echo "$PASSED_TOKEN $ORDINARY"', "passed ordinary"],
    key: ['echo "$ANTHROPIC_API_KEY"', ""],
    ci: ['echo "$CI"', "1"],
    user: ["id -u", become === becomeOrdinary && process.getuid() === 0 ? "65534" : String(process.getuid())],
    checkout: ['echo "$PORT $COMPOSE_PROJECT_NAME $(ls ~/marks-* | wc -l)"; (echo > ~/marks-$PORT) || true'],
  };
  const column = (at) =>
    Object.fromEntries(Object.entries(table).flatMap(([way, row]) => at in row ? [[way, row[at]]] : []));
  const ofCommand = { ...column(1), ...mechanism.differences };
  const ofAgent = {
    ...ofCommand,
    signIn: "signed-in",
    session: "yes",
    settings: mechanism.writesSettings ? "yes" : "no",
    key: "the-agents-own",
    ci: "",
  };

  scene.write({ claude: "#!/bin/sh\nsh try.sh agent.txt" }, scene.bin);
  scene.commit({
    "try.sh": trying(column(0)),
    "gatehouse.yaml": JSON.stringify({
      agents: {
        default: { kind: "command", command: "claude" },
        spare: { kind: "command", command: "true", api_key_env: "SPARE" },
      },
      workspace: {
        setup: "(echo installed > ~/installed) || true",
        share: [{ path: "~/results", writable: true }, "~/.config/hub"],
        env: ["PASSED_TOKEN"],
      },
      phases: [{
        id: "try",
        steps: [{ id: "agent", prompt: "Try.", artifacts: ["agent.txt"] }, { id: "run", run: "sh try.sh run.txt" }],
      }],
    }),
  });
  mechanism.choose(scene);
  become(scene);

  try {
    assert.match((await scene.exits(0, ["doctor"])).stdout.match(/^ok +sandbox .*/m)[0], mechanism.doctor);
    const checkouts = [];
    for (const goal of ["first", "second"]) {
      await scene.exits(3, ["run", goal]);
      const { checkout, ...agent } = await tried(scene, "agent.txt");
      const { checkout: later, settings: _, ...command } = await tried(scene, "run.txt");
      assert.deepEqual(agent, ofAgent);
      assert.deepEqual(command, ofCommand);
      assert.match(checkout, /^\d{5} gatehouse-\w+ 0$/, "a checkout finds nothing of another's at home");
      assert.deepEqual(later.split(" ").slice(0, 2), checkout.split(" ").slice(0, 2));
      checkouts.push(...checkout.split(" ").slice(0, 2));
      const { worktree_path } = await scene.state();
      await scene.exits(4, ["abort"]);
      assert.ok(!scene.exists(dirname(worktree_path), "/"), "the layer goes with its checkout");
    }
    assert.equal(new Set(checkouts).size, 4, "checkouts share no port and no Compose project");

    const lasts = (path) => scene.exists(path, scene.home);
    assert.deepEqual(
      ["results/agent", "results/run", ".claude/agent", "Documents/thesis"].filter((path) => !lasts(path)),
      [],
    );
    assert.deepEqual([".claude/run", "installed", ".cache/go-build/new"].filter(lasts), []);
    assert.equal(lasts(".npm/new"), mechanism !== MECHANISMS.bubblewrap);
    assert.equal(scene.read(".bashrc", scene.home), "");
    assert.equal(scene.read(".claude/CLAUDE.md", scene.home) !== "", mechanism.writesSettings ?? false);
    const littered = ["/tmp", "/var/tmp", "/run", "/dev/shm"].filter((folder) => scene.exists(unique, folder));
    assert.deepEqual(littered, mechanism.sharesMemory ? ["/dev/shm"] : []);
    assert.deepEqual(readdirSync(join(remote, "refs/heads")), []);
  } finally {
    rmSync(`/dev/shm/${unique}`, { force: true });
  }
}

for (const [name, mechanism] of Object.entries(MECHANISMS)) {
  const { ignore } = needs("bwrap", "curl", "setpriv", name === "Landlock" ? "landlock" : "unshare");
  for (const [user, become] of Object.entries({ "root": () => {}, "an ordinary user": becomeOrdinary })) {
    offlineScenario(
      import.meta.url,
      `as ${user}, under ${name}, nothing outlasts a checkout and no credential is in reach`,
      (scene) => defaultsHold(scene, mechanism, become),
      { ignore: ignore || (user === "root" && process.getuid() !== 0) },
    );
  }
}
