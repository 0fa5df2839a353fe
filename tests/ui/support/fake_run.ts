import { GatehouseError } from "../../../lib/errors.ts";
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

/** A diff that adds `lines` to a new file. */
export function addedFile(path, lines) {
  const header = `diff --git a/${path} b/${path}\nnew file mode 100644\n--- /dev/null\n+++ b/${path}\n`;
  return `${header}@@ -0,0 +1,${lines.length} @@\n${lines.map((line) => `+${line}\n`).join("")}`;
}

export const CHANGED_FILE = `diff --git a/src/router.ts b/src/router.ts
index 1111111..2222222 100644
--- a/src/router.ts
+++ b/src/router.ts
@@ -10,3 +10,3 @@ export function route(request) {
   const key = keyOf(request);
-  return handle(request);
+  return allow(key) ? handle(request) : tooMany();
 }
`;

/** A run handle whose state and events the test sets, and which notes what the screen asks of it. */
export class FakeRun {
  calls = [];
  files = { ".gatehouse/PRD.md": PRD };
  diffs = {
    phase: CHANGED_FILE,
    run: CHANGED_FILE + addedFile("src/limit.ts", ["export const LIMIT = 100;"]),
    since: "",
  };
  shown = [];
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
  decide = (decision, presentation) => this.#call({ ...decision, presentation }, running());
  resume = () => this.#call("resume", running());
  stop = () => this.#call("stop", running({ status: "interrupted" }));
  diff = (scope) => Promise.resolve(this.diffs[scope]);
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
