import assert from "node:assert/strict";
import { spawnSync } from "node:child_process";
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { buildProgram } from "../../lib/cli/program.ts";
import { needs, ROOT, scenario } from "../support/scene.ts";

/** What `gatehouse NAME --help` prints. */
function helpOf(name) {
  let text = "";
  buildProgram().commands.find((command) => command.name() === name)
    .configureOutput({ writeOut: (piece) => text += piece, getOutHelpWidth: () => 80 }).outputHelp();
  return text;
}

scenario("--help lists every released command, with examples that use its own options", async (scene) => {
  const overview = (await scene.exits(0, ["--help"])).stdout;
  assert.match(overview, /Examples:\n {2}gatehouse demo/);
  const names = [...overview.matchAll(/^ {2}(?!gatehouse|help)([a-z]+) {2}/gm)].map(([, name]) => name);
  const released = `run approve modify skip abort reject resume attach status logs diff stop rewind runs clean check
    demo init doctor schema completions man`.split(/\s+/);
  assert.deepEqual(released.filter((name) => !names.includes(name)), []);
  assert.doesNotMatch(overview, /^ {2}(engine|demo-agent)/m);

  const flagsIn = (text) => text.match(/(?<![\w-])--[a-z][\w-]*/g) ?? [];
  assert.equal((await scene.exits(0, ["approve", "--help"])).stdout, helpOf("approve"));
  for (const name of names) {
    const help = helpOf(name);
    assert.match(help, new RegExp(`^Usage: gatehouse ${name}\\b[^]*Examples?:\\n {2}gatehouse ${name}`));
    const [options, examples] = help.split(/^Examples?:$/m);
    const own = flagsIn(options);
    const shown = flagsIn(examples.replace(/ (\||&&) .*/g, ""));
    assert.deepEqual(shown.filter((flag) => !own.includes(flag)), [], `an example of ${name} uses an unknown flag`);
  }
});

scenario("a bare gatehouse without a terminal prints help, and --version the version", async (scene) => {
  assert.match((await scene.exits(2, [])).stderr, /Usage: gatehouse/);
  const { version } = JSON.parse(readFileSync(join(ROOT, "deno.json"), "utf8"));
  assert.equal((await scene.exits(0, ["--version"])).stdout, `${version}\n`);
});

/** For each shell, a script that prints what it would offer for the command line in `$LINE`. */
const ASK = {
  bash:
    '. ./script; read -ra COMP_WORDS <<< "$LINE"; COMP_CWORD=$((${#COMP_WORDS[@]} - 1)); _gatehouse; echo "${COMPREPLY[@]}"',
  fish: 'source ./script; complete -C "$LINE"',
  // zsh completes only on a terminal. The marker is echoed once the completion has been drawn.
  zsh: `zmodload zsh/zpty; zpty shell zsh -f; zpty -w shell 'autoload compinit; compinit -u -D; source ./script'
    zpty -w shell "$LINE"$'\\t\\x01'"echo; echo fini''shed "; zpty -r shell seen '*finished*'; print -r -- $seen`,
};

for (const [shell, script] of Object.entries(ASK)) {
  scenario(`${shell} completes commands, options and their values`, async (scene) => {
    scene.allow(shell);
    scene.write({ script: (await scene.exits(0, ["completions", shell])).stdout }, scene.out);
    const wanted = {
      "gatehouse rew": "rewind",
      "gatehouse approve --me": "--merge",
      "gatehouse run --pipeline rec": "recon",
    };
    for (const [LINE, word] of Object.entries(wanted)) {
      const options = { cwd: scene.out, env: { ...scene.env, LINE, TERM: "dumb" }, encoding: "utf8", timeout: 60_000 };
      const { stdout, stderr } = spawnSync(shell, ["-c", script], options);
      assert.ok(stdout.includes(word), `${LINE}: ${stdout}${stderr}`);
    }
  }, needs(shell));
}

scenario("the manual page is sound roff", async (scene) => {
  const input = (await scene.exits(0, ["man"])).stdout;
  const { stdout, status } = spawnSync("mandoc", ["-W", "error", "-T", "ascii"], { input, encoding: "utf8" });
  assert.equal(status, 0);
  assert.match(stdout, /gatehouse approve --merge/);
}, needs("mandoc"));
