import { mkdirSync, writeFileSync } from "node:fs";
import { dirname } from "node:path";
import { text as readAll } from "node:stream/consumers";
import { EXIT } from "../errors.ts";
import { keepingGuard, revise } from "./revise.ts";
import { WORK } from "./texts.ts";

const REMARKS: Record<string, string[]> = {
  prd: ["Reading contacts.sh and its tests.", "Writing the requirements."],
  arch: ["Reading the requirements.", "One new file will do."],
  seal: ["Writing acceptance tests."],
  build: ["Adding the export command.", "Quoting fields that hold a comma."],
  harden: ["A double quote inside a field is not escaped.", "Doubling it, and adding a test."],
};

const ANSWER = "A script cannot understand a question. A real agent would answer it here, and no file would change.";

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
  if (reason === "ask") await say(ANSWER);
  else if (reason === "modify") {
    const { remark, edits } = revise(step, prompt);
    await say(remark);
    for (const [path, text] of Object.entries(edits)) {
      writeFileSync(path, text);
      await say({ type: "file", path });
    }
  } else {
    const cutOff = step === "prd" && reason === "start";
    for (const remark of reason === "repair" ? ["Raising the headings to level 1."] : REMARKS[step] ?? []) {
      await say(remark);
    }
    for (const [path, text] of files) {
      mkdirSync(dirname(path), { recursive: true });
      writeFileSync(path, cutOff ? text.replace(/^# (Scope|Interface)$/gm, "## $1") : keepingGuard(path, text));
      await say({ type: "file", path });
    }
    if (cutOff) return await say({ type: "finish", reason: "length" }).then(() => EXIT.ok);
  }
  await say({ type: "finish", reason: "stop" });
  return EXIT.ok;
}
