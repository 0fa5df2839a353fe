import { existsSync, readdirSync, readFileSync, realpathSync } from "node:fs";
import { join } from "node:path";
import manifest from "../deno.json" with { type: "json" };
import tools from "../tools/build/package.json" with { type: "json" };

interface Package {
  name: string;
  version: string;
  license: string;
  author?: string | { name: string };
  dependencies?: Record<string, string>;
}

const RUNTIME = `Bun ${tools.dependencies.bun} (MIT)

The binary contains the Bun runtime, unmodified. Bun links JavaScriptCore, which is under the LGPL version 2, and other
libraries under their own licences. They are listed, with the steps for relinking against a changed JavaScriptCore, at
https://github.com/oven-sh/bun/blob/main/LICENSE.md. Gatehouse's own part can be compiled onto such a Bun from its
source, with the compiler's --compile-executable-path option.
`;

/** The notices of the runtime, of every package that lib/ imports, and of the packages that those depend on. */
export function licenceNotices(): string {
  const source = readdirSync("lib", { recursive: true, encoding: "utf8" }).filter((path) => /\.c?ts$/.test(path))
    .map((path) => readFileSync(join("lib", path), "utf8")).join("");
  const imported = Object.keys(manifest.imports).filter((name) =>
    new RegExp(`(from |require\\()"${name}["/]`).test(source)
  );
  // A set visits what is added to it meanwhile.
  const folders = new Set(imported.map((name) => realpathSync(join("node_modules", name))));
  const notices = [];
  for (const folder of folders) {
    const found = JSON.parse(readFileSync(join(folder, "package.json"), "utf8")) as Package;
    const siblings = folder.slice(0, -found.name.length);
    for (const name of Object.keys(found.dependencies ?? {})) {
      if (existsSync(join(siblings, name))) folders.add(realpathSync(join(siblings, name)));
    }
    notices.push(notice(folder, found));
  }
  return [RUNTIME, ...notices.sort()].join(`\n${"-".repeat(80)}\n\n`);
}

function notice(folder: string, { name, version, license, author }: Package): string {
  const file = readdirSync(folder).find((name) => /^licen[sc]e/i.test(name));
  const holder = typeof author === "object" ? author.name : author;
  const text = file ? readFileSync(join(folder, file), "utf8") : `By ${holder}. The package holds no licence file.`;
  return `${name} ${version} (${license})\n\n${text.trim()}\n`;
}
