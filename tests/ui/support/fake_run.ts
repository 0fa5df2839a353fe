import { mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { GatehouseError } from "../../../lib/errors.ts";
import { Bookmarks } from "../../../lib/store/bookmarks.ts";
import { Comments } from "../../../lib/store/comments.ts";
import { changesOf } from "./changes.ts";
import { running } from "./states.ts";

export const PRD = `---
status: draft
---
# Goal

Limit each API key to **100 requests** a minute, so that one client cannot starve the others.

# User stories

1. As an operator, I set the limit in \`config.yaml\`.
2. As a client, I get a \`Retry-After\` header when I am over it.

## Limits

| Plan | Requests | Note |
|---|--:|---|
| free | 100 | 無料プラン |
| team | 5000 | bursts allowed |

# Interface

\`\`\`ts
export function allow(key: string): boolean;
\`\`\`

${Array.from({ length: 40 }, (_, index) => `- criterion ${index + 1}`).join("\n")}

# Open questions

> Should a bucket outlive a restart?
`;

const ROUTER = `${
  "\n".repeat(8)
}export function route(request) {\n  const key = keyOf(request);\n  return handle(request);\n}\n`;
const ROUTED = {
  "src/router.ts": [ROUTER, ROUTER.replace("handle(request)", "allow(key) ? handle(request) : tooMany()")],
};

const folder = mkdtempSync(join(tmpdir(), "gatehouse-test-"));
addEventListener("unload", () => rmSync(folder, { recursive: true, force: true }));

/** A run handle whose state and events the test sets, and which notes what the screen asks of it. */
export class FakeRun {
  calls = [];
  files = { ".gatehouse/PRD.md": PRD };
  /** For each scope, its files as `changesOf` takes them. */
  diffs = { phase: ROUTED, run: { ...ROUTED, "src/limit.ts": [null, "export const LIMIT = 100;\n"] }, since: {} };
  dir = mkdtempSync(join(folder, "run-"));
  comments = new Comments(this.dir, (path) => this.files[path] ?? "");
  bookmarks = new Bookmarks(this.dir);
  shown = [];
  running = [];
  refusal = null;
  #events;

  constructor(state, events = []) {
    this.current = state;
    this.#events = events;
  }

  emit(...events) {
    this.#events.push(...events);
  }

  state = () => this.current;
  events = () => this.#events.splice(0);
  commands = () => this.running;
  decide = (decision, presentation) => this.#call({ ...decision, presentation }, running());
  resume = () => this.#call("resume", running());
  stop = () => this.#call("stop", running({ status: "interrupted" }));
  steer = (text) => this.#call({ steer: text }, running());
  changes = (scope) => Promise.resolve(changesOf(this.diffs[scope]));
  artifacts = () => Object.keys(this.files);
  read = (artifact) => this.files[artifact];
  locate = (artifact) => artifact;
  exhibits = () => this.shown;

  #call(call, next) {
    if (this.refusal) return Promise.reject(new GatehouseError(this.refusal));
    this.calls.push(call);
    this.current = next;
    return Promise.resolve();
  }
}
