import { appendFileSync, mkdirSync, writeFileSync } from "node:fs";
import { dirname } from "node:path";
import { text as readAll } from "node:stream/consumers";
import { EXIT } from "../errors.ts";
import { WORK } from "./texts.ts";

const REMARKS: Record<string, string[]> = {
  prd: ["Reading contacts.sh and its tests.", "Writing the requirements."],
  arch: ["Reading the requirements.", "One new file will do."],
  seal: ["Writing acceptance tests."],
  build: ["Adding the export command.", "Quoting fields that hold a comma."],
  harden: ["A double quote inside a field is not escaped.", "Doubling it, and adding a test."],
};

/** One turn of the demo's agent. It follows a script, and speaks the protocol of kind `command`. */
export async function takeScriptedTurn(paceMs: number): Promise<number> {
  const { GATEHOUSE_STEP: step = "", GATEHOUSE_REASON: reason, GATEHOUSE_SESSION: session } = process.env;
  const prompt = await readAll(process.stdin);
  const say = async (line: string | object): Promise<void> => {
    console.log("%s", typeof line === "string" ? `(scripted) ${line}` : JSON.stringify(line));
    await new Promise((resolve) => setTimeout(resolve, paceMs));
  };
  await say({ type: "session", id: session ?? `demo-${step}` });

  const files = Object.entries(WORK[step] ?? {});
  if (reason === "modify") {
    await say("A script cannot understand feedback, so it only notes it in its document.");
    const feedback = prompt.split("\n\n").slice(2).join("\n\n").trim().replace(/^/gm, "> ");
    for (const [path] of files.filter(([path]) => path.endsWith(".md"))) {
      appendFileSync(path, `\n# Feedback received\n\n${feedback}\n`);
      await say({ type: "file", path });
    }
  } else {
    const cutOff = step === "prd" && reason === "start";
    for (const remark of reason === "repair" ? ["Raising the headings to level 1."] : REMARKS[step] ?? []) {
      await say(remark);
    }
    for (const [path, text] of files) {
      mkdirSync(dirname(path), { recursive: true });
      writeFileSync(path, cutOff ? text.replace(/^# (Scope|Interface)$/gm, "## $1") : text);
      await say({ type: "file", path });
    }
    if (cutOff) return await say({ type: "finish", reason: "length" }).then(() => EXIT.ok);
  }
  await say({ type: "finish", reason: "stop" });
  return EXIT.ok;
}
