import { mkdirSync } from "node:fs";
import { join } from "node:path";
import { namesIn, remove, textOf, writeDurably } from "../system/files.ts";

/** What a person says to an agent that is at work. `to` is the id of its step or item. */
interface Message {
  to: string;
  text: string;
}

/** A person's answer to the question with that id. */
export interface Answer {
  question: number;
  text: string;
}

type InboxMessage<Sort> = Sort & { taken(): void };

/** Leaves a message for the run's engine, which takes it now or when it next starts. It needs no lock. */
export function post(runDir: string, message: Message | Answer): void {
  mkdirSync(folderOf(runDir), { recursive: true, mode: 0o700 });
  writeDurably(join(folderOf(runDir), `${Date.now()}-${crypto.randomUUID()}.json`), JSON.stringify(message));
}

/** The messages that wait, oldest first. Each stays until it is `taken`. */
export function waitingMessages(runDir: string): InboxMessage<Message>[] {
  return waitingIn(runDir).filter((it) => "to" in it);
}

/** The same for answers. */
export function waitingAnswers(runDir: string): InboxMessage<Answer>[] {
  return waitingIn(runDir).filter((it) => "question" in it);
}

function waitingIn(runDir: string): (InboxMessage<Message> | InboxMessage<Answer>)[] {
  return namesIn(folderOf(runDir)).filter((name) => name.endsWith(".json")).sort().flatMap((name) => {
    const path = join(folderOf(runDir), name);
    const text = textOf(path);
    return text === null ? [] : [{ ...JSON.parse(text) as Message | Answer, taken: () => remove(path) }];
  });
}

function folderOf(runDir: string): string {
  return join(runDir, "inbox");
}
