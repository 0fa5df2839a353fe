// Runs the compiled demo in tmux, and puts what its screen shows between the README's capture markers.
import { readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { ROOT, Scene } from "../tests/support/scene.ts";
import { inTmux } from "../tests/ui/support/tmux.ts";

const README = join(ROOT, "README.md");
const MARKED = /(?<=<!-- capture -->)[^]*?(?=<!-- \/capture -->)/;

const readme = readFileSync(README, "utf8");
if (!MARKED.test(readme)) throw new Error("README.md has no <!-- capture --> and <!-- /capture --> markers");

const scene = new Scene();
try {
  const screen = await inTmux(scene, async (terminal) => {
    await terminal.run("gatehouse demo");
    const text = await terminal.shows("CHECKPOINT 1", "q leave", "1-4 choose");
    terminal.press("q");
    await terminal.atPrompt();
    return text;
  });
  writeFileSync(README, readme.replace(MARKED, () => `\n\n\`\`\`text\n${screen.trimEnd()}\n\`\`\`\n\n`));
} finally {
  await scene.dispose();
}
