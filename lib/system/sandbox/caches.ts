// What keeps package managers and compilers working where the home folder has no layer, and so is read-only.
import { existsSync, mkdirSync, symlinkSync } from "node:fs";
import { homedir } from "node:os";
import { join } from "node:path";
import { namesIn, statOf } from "../files.ts";
import { findProgram } from "../programs.ts";
import type { Variables } from "./policy.ts";

/** Entries of `~/.cache` that hold compiled code, and so could hold the sealed tests. */
const COMPILE_CACHES = /^(go-build|ccache|sccache|zig|bazel|golangci-lint|staticcheck|typescript)$/;

/** The folders in which package managers keep what they download. A missing one is made if its program is there. */
export function downloadCaches(env: Variables, isWanted: (path: string) => boolean): string[] {
  const at = (variable: string, ...fallback: string[]): string => env[variable] || join(...fallback);
  const [home, cache] = [homedir(), cacheHome(env)];
  const [cargo, gradle] = [at("CARGO_HOME", home, ".cargo"), at("GRADLE_USER_HOME", home, ".gradle")];
  const go = (env.GOPATH || join(home, "go")).split(":")[0];
  const byProgram = {
    npm: [env.NPM_CONFIG_CACHE || at("npm_config_cache", home, ".npm")],
    pnpm: [join(at("PNPM_HOME", at("XDG_DATA_HOME", home, ".local/share"), "pnpm"), "store"), join(cache, "pnpm")],
    yarn: [at("YARN_CACHE_FOLDER", cache, "yarn"), join(home, ".yarn/berry")],
    pip: [at("PIP_CACHE_DIR", cache, "pip")],
    uv: [at("UV_CACHE_DIR", cache, "uv")],
    cargo: [join(cargo, "registry"), join(cargo, "git")],
    go: [at("GOMODCACHE", go, "pkg/mod"), join(go, "pkg/sumdb")],
    mvn: [join(home, ".m2/repository"), join(home, ".m2/wrapper")],
    java: ["caches", "wrapper", "native", ".tmp"].map((name) => join(gradle, name)),
  };
  return Object.entries(byProgram).flatMap(([program, folders]) =>
    folders.filter((folder) =>
      isWanted(folder) && (existsSync(folder) || (findProgram(program, env.PATH) && made(folder)))
    )
  );
}

/**
 * Fills `folder` to stand for `~/.cache`, and returns the variables that lead programs there. It links to all that the
 * real one holds but the compile caches, so those, and whatever is new, belong to one checkout.
 */
export function privateCaches(folder: string, env: Variables): Variables {
  mkdirSync(folder, { recursive: true, mode: 0o700 });
  for (const name of namesIn(cacheHome(env))) {
    const link = join(folder, name);
    if (!COMPILE_CACHES.test(name) && !statOf(link)) symlinkSync(join(cacheHome(env), name), link);
  }
  return { XDG_CACHE_HOME: folder, GOCACHE: join(folder, "go-build"), CCACHE_DIR: join(folder, "ccache") };
}

function cacheHome(env: Variables): string {
  return env.XDG_CACHE_HOME || join(homedir(), ".cache");
}

function made(folder: string): boolean {
  try {
    mkdirSync(folder, { recursive: true });
    return true;
  } catch {
    return false; // The person could not write there either.
  }
}
