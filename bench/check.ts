import { spawnSync } from "node:child_process";
import { mkdirSync, mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { fileURLToPath } from "node:url";
import type { Figure } from "./figure.ts";
import { medians } from "./timing.ts";

const ROOT = fileURLToPath(new URL("..", import.meta.url));
const GATEHOUSE = join(ROOT, "dist/gatehouse");
const MARKDOWNLINT = join(ROOT, ".tools/bench/node_modules/.bin/markdownlint-cli2");

const DOCUMENTS = 200;
const BYTES = 5000;
const ROUNDS = 5;
const HEADINGS = ["# Summary", "# Scope", "# Assets", "# Attacker model", "# Abuse paths"];
/** This one has a heading at the wrong level. A program that does not report it has not done the work. */
const BROKEN = "notes/137.md";

/** Prose with inline markup, a list, a table and code, by turns. */
function block(seed: number): string {
  return [
    `The **gateway** passes request ${seed} to \`handler_${seed}\`, which trusts the [session](auth.md#s${seed}) that ` +
    "it is given.\nNothing checks the *owner* of the record before it is read, so a caller can name any account.",
    `- Upload ${seed} is stored under its own name.\n- The size is checked in \`src/upload.ts:${seed}\`.\n` +
    "  - The type is not.",
    `| entry point | who can reach it |\n| --- | --- |\n| \`POST /v1/items/${seed}\` | any signed-in user |`,
    `\`\`\`sh\n# Not a heading\ncurl -s localhost:8080/v1/items/${seed}\n\`\`\``,
  ][seed % 4];
}

function document(seed: number): string {
  return HEADINGS.reduce((text, heading, index) => {
    text += `${heading}\n\n`;
    while (text.length < BYTES * (index + 1) / HEADINGS.length) text += `${block(seed++)}\n\n`;
    return text;
  }, "");
}

function writeCorpus(folder: string): void {
  mkdirSync(join(folder, "notes"));
  for (let index = 0; index < DOCUMENTS; index++) {
    const path = `notes/${index}.md`;
    writeFileSync(join(folder, path), path === BROKEN ? document(index).replace("# Scope", "#$&") : document(index));
  }
  const lint = { config: { default: false, MD043: { headings: HEADINGS } } };
  writeFileSync(join(folder, ".markdownlint-cli2.jsonc"), JSON.stringify(lint));
  writeFileSync(
    join(folder, "gatehouse.yaml"),
    "phases:\n  - id: notes\n    prompt: Write notes.\n    artifacts:\n      - path: notes/*.md\n" +
      `        headings: ${JSON.stringify(HEADINGS)}\n`,
  );
}

/** The milliseconds that `command` takes, from start to exit, to find the one broken document. */
function time([program, ...args]: string[], folder: string): number {
  const env = { PATH: process.env.PATH, HOME: folder, GATEHOUSE_HOME: join(folder, "state") };
  const started = performance.now();
  const { status, stdout, stderr, error } = spawnSync(program, args, { cwd: folder, env, encoding: "utf8" });
  const elapsed = performance.now() - started;
  const reported = `${stdout}${stderr}`.match(/^notes\/\d+\.md(?=:)/gm);
  if (status !== 1 || String(reported) !== BROKEN) {
    throw new Error(`${program} did not report exactly ${BROKEN}: ${error?.message ?? stdout + stderr}`);
  }
  return elapsed;
}

/** `gatehouse check` beside markdownlint-cli2 with only its rule for required headings, by turns on the same files. */
export async function measure(): Promise<Figure[]> {
  const folder = mkdtempSync(join(tmpdir(), "gatehouse-bench-"));
  const commands = [
    [MARKDOWNLINT, "notes/*.md"],
    [GATEHOUSE, "check"],
    [GATEHOUSE, "check", "notes", ...HEADINGS.flatMap((heading) => ["--heading", heading])],
  ];
  try {
    writeCorpus(folder);
    const [theirs, ...ours] = await medians(ROUNDS, commands.map((command) => () => time(command, folder)));
    return ["with gatehouse.yaml", "with --heading"].map((how, index) => ({
      what: `check ${DOCUMENTS} documents of 5 KB, ${how}`,
      measured: `${ours[index].toFixed(0)} ms, ${(ours[index] / theirs).toFixed(3)} of markdownlint-cli2's ` +
        `${theirs.toFixed(0)} ms`,
    }));
  } finally {
    rmSync(folder, { recursive: true, force: true });
  }
}
