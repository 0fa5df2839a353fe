import { spawn } from "node:child_process";
import { existsSync, mkdirSync, mkdtempSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { dirname, join } from "node:path";
import { GatehouseError } from "../../errors.ts";

const COMMAND_NOT_FOUND = 127;

/**
 * Opens `path` in `$VISUAL`, `$EDITOR` or vi, waits, and tells whether its content changed. The editor may have
 * arguments; the path is never parsed.
 */
export async function editFile(path: string, env: NodeJS.ProcessEnv): Promise<boolean> {
  const content = (): string => existsSync(path) ? readFileSync(path, "latin1") : "";
  const before = content();
  mkdirSync(dirname(path), { recursive: true });
  const editor = env.VISUAL || env.EDITOR || "vi";
  const code = await new Promise<number | null>((resolve, reject) => {
    spawn("/bin/sh", ["-c", `${editor} "$@"`, "editor", path], { stdio: "inherit", env })
      .on("error", reject)
      .on("exit", resolve);
  });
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
