// The caches of package managers and compilers: how they work where the home folder has no layer, and so is read-only,
// and how they are told from what a command has installed there.
import { existsSync, mkdirSync, symlinkSync } from "node:fs";
import { homedir } from "node:os";
import { basename, join, relative } from "node:path";
import { filesUnder, namesIn, statOf } from "../files.ts";
import { findProgram } from "../programs.ts";
import { sandboxFolder, type Variables } from "./policy.ts";

/** Entries of `~/.cache` that hold compiled code, and so could hold the sealed tests. */
const COMPILE_CACHES = /^(go-build|ccache|sccache|zig|bazel|golangci-lint|staticcheck|typescript)$/;

/** What tools write in the home folder as they run, and do not miss: logs, locks, statistics and lesser caches. */
const INCIDENTAL = new RegExp(
  [
    /(^|\/)(_?logs?|cache|te?mp|telemetry|configstore|__pycache__|node-gyp|\.node-gyp|git-lfs)$|\.(log|lock|pid)$/,
    /^\.(gitconfig|yarnrc|wget-hsts|local\/state|cache\/(node|composer)|gradle\/daemon|cargo\/\.[\w-]+)$/,
  ].map(({ source }) => source).join("|"),
);
/** The start of a path in the home folder, up to the name of the tool that it belongs to. */
const TOOL_FOLDER = /^(\.\.\/)*(\.cache\/|\.config\/|\.local\/(share\/)?)?[^/]+/;

/** The folders in which package managers keep what they download. A missing one is made if its program is there. */
export function downloadCaches(env: Variables, isWanted: (path: string) => boolean): string[] {
  return Object.entries(cachesByProgram(env)).flatMap(([program, folders]) =>
    folders.filter((folder) =>
      isWanted(folder) && (existsSync(folder) || (findProgram(program, env.PATH) && made(folder)))
    )
  );
}

/** What commands in a checkout have installed in the home folder, as folders such as `~/.cache/Cypress`. Only it has them. */
export function installedInHome(checkout: string): string[] {
  const [own, home] = [sandboxFolder(checkout), homedir()];
  const downloads = Object.values(cachesByProgram(process.env)).flat();
  const standsFor = { upper: home, home, cache: cacheHome(process.env) };
  const files = Object.entries(standsFor).flatMap(([name, real]) => {
    const counts = (path: string): boolean => {
      const [stat, at] = [statOf(join(own, name, path))!, join(real, path)];
      if (downloads.includes(at) || COMPILE_CACHES.test(basename(at)) || INCIDENTAL.test(relative(home, at))) {
        return false;
      }
      if (stat.isDirectory()) return (stat.mode & 0o500) === 0o500;
      // The sandbox itself leaves links and empty files in the place of real ones.
      return (stat.isFile() && stat.size > 0) || !statOf(at);
    };
    return filesUnder(join(own, name), counts).filter(counts).map((path) => relative(home, join(real, path)));
  });
  return [...new Set(files.map((path) => `~/${TOOL_FOLDER.exec(path)![0]}`))].sort();
}

function cachesByProgram(env: Variables): Record<string, string[]> {
  const at = (variable: string, ...fallback: string[]): string => env[variable] || join(...fallback);
  const [home, cache] = [homedir(), cacheHome(env)];
  const [cargo, gradle] = [at("CARGO_HOME", home, ".cargo"), at("GRADLE_USER_HOME", home, ".gradle")];
  const go = (env.GOPATH || join(home, "go")).split(":")[0];
  return {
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
