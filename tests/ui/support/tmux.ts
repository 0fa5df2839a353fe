import { spawnSync } from "node:child_process";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { needs, scenario, until, which } from "../../support/scene.ts";

const PROMPT = "ready>";
const MAX_PAUSE_MS = 150;
const CONFIGURATION = "set -g status off\nset -s escape-time 0\n";

/** Like `until`, for a condition that starts a process: the longer it has waited, the less often it asks. */
export function poll(condition, what) {
  const started = Date.now();
  return until(async () => {
    const result = await condition();
    if (!result) await sleep(Math.min(MAX_PAUSE_MS, (Date.now() - started) / 2));
    return result;
  }, what);
}

/** A shell in a scene, on a tmux server of its own. `gatehouse` there is the scene's program. */
class Tmux {
  static #started = 0;
  #scene;
  #socket;

  constructor(scene, { columns = 80, rows = 24 } = {}) {
    if (!which("tmux")) throw new Error("tmux is needed to test the terminal, and is not on PATH");
    this.#scene = scene;
    this.#socket = join(scene.dir, `tmux-${Tmux.#started++}`);
    scene.write({ "tmux.conf": CONFIGURATION }, scene.dir);
    scene.write(
      { gatehouse: `#!/bin/sh\nexec ${scene.program.map((word) => `'${word}'`).join(" ")} "$@"\n` },
      scene.bin,
    );
    const shell = ["env", `PATH=${scene.bin}`, `PS1=${PROMPT} `, "sh", "-i"];
    this.tmux("-f", join(scene.dir, "tmux.conf"), "new-session", "-d", "-x", `${columns}`, "-y", `${rows}`, ...shell);
  }

  tmux(...args) {
    const { repo, env } = this.#scene;
    const result = spawnSync(which("tmux"), ["-u", "-S", this.#socket, ...args], { cwd: repo, env, encoding: "utf8" });
    if (result.status !== 0) throw new Error(`tmux ${args.join(" ")}: ${result.stderr}`);
    return result.stdout;
  }

  /** The value of a tmux format, such as `#{alternate_on}`. */
  ask(format) {
    return this.tmux("display-message", "-p", format).trim();
  }

  text() {
    return this.tmux("capture-pane", "-p");
  }

  /** Presses keys, named as tmux names them. */
  press(...keys) {
    this.tmux("send-keys", ...keys);
  }

  /** Presses each key when the one before has had an effect, as a person does, and waits for these things to show. */
  async step(keys, ...expected) {
    for (const key of keys) {
      const before = this.text();
      this.press(key);
      await poll(() => this.text() !== before, () => `${key} to change:\n${before}`);
    }
    return await this.shows(...expected);
  }

  /** Pastes text, marked as a paste if the program has asked for that. */
  paste(text) {
    this.tmux("set-buffer", "--", text, ";", "paste-buffer", "-p");
  }

  /** Types a line. */
  enter(line) {
    this.tmux("send-keys", "-l", `${line}\r`);
  }

  /** Waits for the shell's prompt, and runs a command on a cleared screen. */
  async run(command) {
    await this.atPrompt();
    this.tmux("send-keys", "-R", ";", "clear-history");
    this.enter(command);
  }

  atPrompt() {
    return this.shows(new RegExp(`${PROMPT}\\s*$`));
  }

  /** Waits until the screen holds every one of these strings and patterns, and returns its text. */
  async shows(...expected) {
    let text;
    const holds = (it) => typeof it === "string" ? text.includes(it) : it.test(text);
    const missing = () => `${expected.filter((it) => !holds(it))} in:\n${text}`;
    await poll(() => (text = this.text(), expected.every(holds)), missing);
    return text;
  }

  /** Everything about the terminal that a program must leave as it found it. */
  modes() {
    const stty = ["-c", 'stty -g < "$0"', this.ask("#{pane_tty}")];
    const line = spawnSync(which("sh"), stty, { env: this.#scene.env, encoding: "utf8" }).stdout;
    return {
      line,
      screen: this.ask("alternate=#{alternate_on} cursor=#{cursor_flag} wrap=#{wrap_flag} mouse=#{mouse_any_flag}"),
    };
  }

  /** The process that the shell has started. */
  job() {
    return childOf(this.ask("#{pane_pid}"));
  }

  /** Ends the server, which hangs up on whatever runs in it. */
  close() {
    spawnSync(which("tmux"), ["-S", this.#socket, "kill-server"]);
  }
}

/** Gives `body` a new terminal, and closes it afterwards. */
export async function inTmux(scene, body, size = {}) {
  const terminal = new Tmux(scene, size);
  try {
    await terminal.atPrompt();
    return await body(terminal);
  } finally {
    terminal.close();
  }
}

/** A scenario that is skipped on a machine without tmux. */
export function tmuxScenario(name, body) {
  scenario(name, body, needs("tmux"));
}

/** The id of a process's only child. */
export function childOf(pid) {
  const rows = spawnSync(which("ps"), ["-A", "-o", "ppid=,pid="], { encoding: "utf8" }).stdout.split("\n");
  return rows.map((row) => row.trim().split(/\s+/).map(Number)).find(([parent]) => parent === Number(pid))[1];
}
