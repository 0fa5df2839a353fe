import assert from "node:assert/strict";
import * as fs from "node:fs";
import { dirname, join } from "node:path";
import MarkdownIt from "markdown-it";
import * as z from "zod";
import { phasesSchema, settingsSchema } from "../lib/config/schema.ts";
import { expand } from "../lib/contracts/glob.ts";
import { suggest } from "../lib/text/format.ts";
import { loadIn } from "./config/support/project.ts";
import { inFolder } from "./contracts/support/folder.ts";
import { page, yamlBlocks } from "./support/docs.ts";
import { ROOT } from "./support/scene.ts";

/** A block is configuration if a key at its margin is, or resembles, one of gatehouse.yaml's. */
function isConfiguration(block) {
  return (block.match(/^\w+(?=:)/gm) ?? []).some((key) => suggest(key, Object.keys(settingsSchema.shape)));
}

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

Deno.test("every configuration example in the README and the docs loads", async (t) => {
  let examples = 0;
  for (const path of expand(ROOT, "{README.md,docs/**/*.md}")) {
    for (const [index, block] of yamlBlocks(path).entries()) {
      if (!isConfiguration(block)) continue;
      examples++;
      await t.step(`${path}, YAML block ${index + 1}`, () => void inFolder({ "gatehouse.yaml": block }, loadExample));
    }
  }
  assert.ok(examples > 0);
});

Deno.test("every configuration key is documented", () => {
  const keys = keysIn(z.toJSONSchema(settingsSchema.extend({ phases: phasesSchema }), { io: "input" }));
  const reference = ["pipelines", "contracts", "agents"].map((name) => page(`docs/${name}.md`)).join("");
  assert.ok(keys.includes("min_items"));
  assert.deepEqual(keys.filter((key) => !reference.includes(`\`${key}\``)), []);
});

Deno.test("every link between the pages leads to a file, and to a heading in it", () => {
  const parse = (path) => new MarkdownIt().parse(page(path), {});
  const anchors = (path) =>
    parse(path).filter((_, index, all) => all[index - 1]?.type === "heading_open")
      .map(({ content }) => content.toLowerCase().replace(/[^\w -]/g, "").replaceAll(" ", "-"));
  const links = expand(ROOT, "{README.md,docs/**/*.md}").flatMap((path) =>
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
