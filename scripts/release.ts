// Builds release archives: `release.ts OUT_DIR [TARGET...]`, by default for every target. The target "here" packs
// dist/gatehouse as it is. The compiler's command line comes from the Makefile, as COMPILE.
import { execFileSync, execSync } from "node:child_process";
import { createHash } from "node:crypto";
import * as fs from "node:fs";
import { join, resolve } from "node:path";
import manifest from "../deno.json" with { type: "json" };
import { licenceNotices } from "./licences.ts";

const TARGETS = ["linux-x64", "linux-arm64", "linux-x64-musl", "linux-arm64-musl", "darwin-arm64", "darwin-x64"];
const BUILT = "dist/gatehouse";

const [out, ...named] = process.argv.slice(2);
const printed = (...args: string[]): string => execFileSync(resolve(BUILT), args, { encoding: "utf8" });
const files: Record<string, string> = {
  "gatehouse.1": printed("man"),
  "completions/gatehouse.bash": printed("completions", "bash"),
  "completions/_gatehouse": printed("completions", "zsh"),
  "completions/gatehouse.fish": printed("completions", "fish"),
  "LICENCES.txt": licenceNotices(),
};

function pack(target: string): string {
  const name = `gatehouse-${manifest.version}-${target}`;
  const folder = join(out, name);
  fs.rmSync(folder, { recursive: true, force: true });
  fs.mkdirSync(join(folder, "completions"), { recursive: true });
  const binary = join(folder, "gatehouse");
  if (target === "here") fs.copyFileSync(BUILT, binary);
  else {execSync(`${process.env.COMPILE} --target=bun-${target} --outfile "$OUT"`, {
      env: { ...process.env, OUT: binary },
    });}
  for (const [path, text] of Object.entries(files)) fs.writeFileSync(join(folder, path), text);
  for (const path of ["README.md", "docs"]) fs.cpSync(path, join(folder, path), { recursive: true });
  execFileSync("tar", ["-czf", `${name}.tar.gz`, name], { cwd: out });
  fs.rmSync(folder, { recursive: true });
  return `${createHash("sha256").update(fs.readFileSync(`${folder}.tar.gz`)).digest("hex")}  ${name}.tar.gz\n`;
}

const sums = (named.length > 0 ? named : TARGETS).map(pack).join("");
fs.writeFileSync(join(out, "SHA256SUMS"), sums);
process.stdout.write(sums);
