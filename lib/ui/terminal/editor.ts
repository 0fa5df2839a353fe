import { spawn } from "node:child_process";
import { once } from "node:events";
import { existsSync, mkdirSync, mkdtempSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { basename, dirname, join } from "node:path";
import { GatehouseError } from "../../errors.ts";

const COMMAND_NOT_FOUND = 127;

/**
 * Opens `path` at `line` in `$VISUAL`, `$EDITOR` or vi, waits, and tells whether its content changed. The editor may
 * have arguments; the path is never parsed.
 */
export async function editFile(path: string, env: NodeJS.ProcessEnv, line: number = 1): Promise<boolean> {
  const content = (): string => existsSync(path) ? readFileSync(path, "latin1") : "";
  const before = content();
  mkdirSync(dirname(path), { recursive: true });
  const editor = env.VISUAL || env.EDITOR || "vi";
  const code = await runOnTerminal([`${editor} "$@"`, "editor", ...placeArguments(editor, path, line)], env);
  if (code === COMMAND_NOT_FOUND) {
    throw new GatehouseError(`The editor "${editor}" was not found. Set EDITOR to yours.`);
  }
  if (code !== 0) {
    throw new GatehouseError(`The editor "${editor}" ended with ${code ? `exit code ${code}` : "a signal"}.`);
  }
  return content() !== before;
}

/** `text` after the person has edited it in a private temporary file. */
export async function editText(text: string, env: NodeJS.ProcessEnv): Promise<string> {
  const folder = mkdtempSync(join(tmpdir(), "gatehouse-"));
  const path = join(folder, "MESSAGE.md");
  try {
    writeFileSync(path, text);
    await editFile(path, env);
    return readFileSync(path, "utf8").trimEnd();
  } finally {
    rmSync(folder, { recursive: true, force: true });
  }
}

/** Runs the person's shell in `folder`, and waits until they leave it. */
export async function openShell(folder: string, env: NodeJS.ProcessEnv): Promise<void> {
  const shell = env.SHELL || "/bin/sh";
  const script = `printf '%s\\n' "This shell is in the run's worktree. Type exit to go back."; exec "$0"`;
  await runOnTerminal([script, shell], env, folder);
}

/** Runs `sh -c` with these arguments, and gives its exit code; null if a signal ended it. */
async function runOnTerminal(args: string[], env: NodeJS.ProcessEnv, cwd?: string): Promise<number | null> {
  const [code] = await once(spawn("/bin/sh", ["-c", ...args], { cwd, env, stdio: "inherit" }), "exit");
  return code;
}

/** Most editors take `+LINE` before the file. The few that do not are known by name. */
function placeArguments(editor: string, path: string, line: number): string[] {
  if (line <= 1) return [path];
  const name = basename(editor.trim().split(/\s+/)[0]);
  if (["code", "code-insiders", "codium", "cursor"].includes(name)) return ["--goto", `${path}:${line}`];
  return ["subl", "zed"].includes(name) ? [`${path}:${line}`] : [`+${line}`, path];
}
