import assert from "node:assert/strict";
import * as fs from "node:fs";
import { dirname, join } from "node:path";
import MarkdownIt from "markdown-it";
import * as z from "zod";
import { buildProgram } from "../lib/cli/program.ts";
import { phasesSchema, settingsSchema } from "../lib/config/schema.ts";
import { expand } from "../lib/contracts/glob.ts";
import { loadIn } from "./config/support/project.ts";
import { inFolder } from "./contracts/support/folder.ts";
import { codeBlocks, page, yamlBlocks } from "./support/docs.ts";
import { ROOT } from "./support/scene.ts";

const PAGES = expand(ROOT, "{README.md,CHANGELOG.md,docs/**/*.md}");
const textOf = (glob) => expand(ROOT, glob).map(page).join("\n");

/** Loads an example, making up each prompt, schema or pipeline file that it names. */
function loadExample(root) {
  try {
    return loadIn(root);
  } catch (error) {
    const [, line, path] = /^gatehouse.yaml:(\d+):\d+: ([^/].*) does not exist$/.exec(error.message) ?? [];
    if (!path) throw error;
    const naming = fs.readFileSync(join(root, "gatehouse.yaml"), "utf8").split("\n")[line - 1];
    fs.mkdirSync(dirname(join(root, path)), { recursive: true });
    fs.writeFileSync(join(root, path), naming.startsWith("pipeline:") ? "phases: [{ id: a, run: make }]" : "{}");
    return loadExample(root);
  }
}

function keysIn(shape) {
  if (typeof shape !== "object" || shape === null) return [];
  return [...Object.keys(shape.properties ?? {}), ...Object.values(shape).flatMap(keysIn)];
}

Deno.test("every YAML example loads as configuration", async (t) => {
  let examples = 0;
  for (const path of PAGES) {
    for (const [index, block] of yamlBlocks(path).entries()) {
      examples++;
      await t.step(`${path}, YAML block ${index + 1}`, () => void inFolder({ "gatehouse.yaml": block }, loadExample));
    }
  }
  assert.ok(examples > 0);
});

/** The arguments of each call of gatehouse in a shell script. */
function callsIn(script) {
  const calls = script.replace(/(^| )#.*/gm, "").matchAll(
    /(?<=^|[|&;] |do )gatehouse((?: +(?:"[^"]*"|'[^']*'|[^\s|&;>]+))*)/gm,
  );
  return [...calls].map(([, line]) =>
    (line.match(/"[^"]*"|'[^']*'|\S+/g) ?? []).map((word) => word.replace(/^["']|["']$/g, ""))
  );
}

/** Why the command line is refused, or null. No command is run. */
function refusalOf(args) {
  const program = buildProgram();
  for (const command of [program, ...program.commands]) command.action(() => {});
  try {
    program.parse(args, { from: "user" });
    return null;
  } catch (error) {
    return `gatehouse ${args.join(" ")}: ${error.message}`;
  }
}

Deno.test("every command line in a code block parses", () => {
  const wrong = callsIn(`gatehouse aprove && gatehouse run --fast "a b"\ncat a | gatehouse rewind # --to b`);
  assert.equal(wrong.map(refusalOf).filter(Boolean).length, 3);
  const calls = PAGES.flatMap((path) => codeBlocks(path, "sh")).flatMap((block) => callsIn(block.replace(/^ +/gm, "")));
  assert.ok(calls.length > 30);
  assert.deepEqual(calls.map(refusalOf).filter(Boolean), []);
});

Deno.test("the reference has every command and flag, and no flag that is gone", () => {
  const reference = page("docs/reference/commands.md");
  const program = buildProgram();
  const names = program.listed().map((command) => command.name());
  assert.deepEqual(names.filter((name) => !new RegExp(`\`${name}[ \`]`).test(reference)), []);
  const offered = [program, ...program.listed()].flatMap(({ options }) => options.map(({ long }) => long));
  assert.deepEqual(new Set(reference.match(/(?<![\w-])--[a-z][\w-]*/g)), new Set(["--help", ...offered]));
});

Deno.test("the messages that troubleshooting quotes are in the source", () => {
  const source = textOf("lib/**/*.ts");
  const quotes = page("docs/troubleshooting.md").match(/(?<=^- `)[^`]+/gm);
  assert.ok(quotes.length > 10);
  // A word in capitals stands for a value.
  assert.deepEqual(quotes.filter((quote) => !quote.split(/[A-Z]{4,}/).every((part) => source.includes(part))), []);
});

Deno.test("the index links to every page", () => {
  const index = page("docs/README.md");
  const pages = expand(join(ROOT, "docs"), "*/*.md");
  assert.deepEqual(pages.filter((path) => !index.includes(`](${path})`)), []);
});

Deno.test("every configuration key is in the reference", () => {
  const keys = keysIn(z.toJSONSchema(settingsSchema.extend({ phases: phasesSchema }), { io: "input" }));
  const reference = textOf("docs/reference/*.md");
  assert.ok(keys.includes("min_items"));
  assert.deepEqual(keys.filter((key) => !new RegExp(`\`${key.replace("$", "\\$")}[\`:]`).test(reference)), []);
});

Deno.test("every link between the pages leads to a file, and to a heading in it", () => {
  const parse = (path) => new MarkdownIt().parse(page(path), {});
  const anchors = (path) =>
    parse(path).filter((_, index, all) => all[index - 1]?.type === "heading_open")
      .map(({ content }) => content.toLowerCase().replace(/[^\w -]/g, "").replaceAll(" ", "-"));
  const links = PAGES.flatMap((path) =>
    parse(path).flatMap(({ children }) => children ?? [])
      .map((token) => ({ path, link: token.attrGet("href") ?? token.attrGet("src") }))
      .filter(({ link }) => link && !/^https?:/.test(link))
  );
  const dead = links.filter(({ path, link }) => {
    const [file, anchor] = link.split("#");
    const target = file ? join(dirname(path), file) : path;
    return !fs.existsSync(join(ROOT, target)) || (anchor && !anchors(target).includes(anchor));
  });
  assert.ok(links.length > 0);
  assert.deepEqual(dead, []);
});
