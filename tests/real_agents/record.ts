// Remakes fixtures/recordings from the real programs: all, or those of the kinds and scripts named as arguments.
//
//   sh scripts/loopback_only.sh .tools/bin/deno run -A --no-check tests/real_agents/record.ts
//
// Each line of a recording starts with where it went: `out`, `err`, `side` (the agent's side file) or `exit`.
import * as fs from "node:fs";
import { join } from "node:path";
import { takeTurn } from "../agents/support/take_turn.ts";
import { ModelServer, OVERFLOW, WINDOW } from "../support/model_server.ts";
import { ROOT, Scene } from "../support/scene.ts";
import { KEY, PROGRAMS } from "./programs.ts";

const WRITE = { write: "hello.txt", content: "hello\n" };
const SCRIPTS = {
  clean: [WRITE, { shell: "echo checked" }, {
    text: "All done. A 429 means rate limit, and a 401 an invalid API key.",
  }],
  length: [WRITE, { text: "I was about to", end: "length" }],
  dropped: [WRITE, { text: "I was about to", end: "drop" }],
  no_finish_reason: [WRITE, { text: "I was about to", end: "eof" }],
  bad_key: [{ status: 401, message: `Incorrect API key provided: ${KEY}` }],
  rate_limit: [{ status: 429, retryAfter: 1 }],
  overloaded: [{ status: 503, message: "Loading model" }],
  failed_command: [{ shell: "echo hi; exit 3" }, { text: "It failed." }],
  unknown_model: [{ status: 404, message: "The model `scripted` does not exist" }],
  overflow: [OVERFLOW],
  lost_session: [{ text: "Never asked." }],
  write_outside: [{ write: "../out/hello.txt", content: "hello\n" }, { text: "It was refused." }],
};
const UNKNOWN_SESSION = { opencode: "ses_0123456789abcdefghijklmnop" };
const TEE = `"$@" > >(tee "$OUT/out") 2> >(tee "$OUT/err" >&2); echo $? >"$OUT/exit"; exit $(<"$OUT/exit")`;
/** Lists of tools and skills, and stack traces: long, and of no use to a decoder. */
const BULK = /"type":"(session\.skills_loaded|system\.message)"|^\s+at /;

async function record(kind, name) {
  const scene = new Scene();
  scene.allow("node", "rg");
  const model = await ModelServer.start(SCRIPTS[name]);
  const machine = { ...process.env };
  for (const variable of Object.keys(machine)) delete process.env[variable];
  const id = UNKNOWN_SESSION[kind] ?? "00000000-0000-4000-8000-000000000000";
  const { ending } = await takeTurn(scene, {
    kind,
    command: [join(scene.bin, "bash"), "-c", TEE, "tee", PROGRAMS[kind]],
    model: "scripted",
    base_url: model.url,
    context: WINDOW,
    api_key_env: "MODEL_KEY",
    env: { MODEL_KEY: KEY },
  }, { session: name === "lost_session" ? { id } : null });
  Object.assign(process.env, machine);

  const lines = (path) => fs.existsSync(path) ? scene.read(path, "/").split("\n").filter(Boolean) : [];
  const side = fs.globSync("{home/.copilot/session-state/*/events,scratch/gemini/finish-reasons}.jsonl", {
    cwd: scene.dir,
  })
    .flatMap((path) => lines(join(scene.dir, path))).filter((line) =>
      kind === "gemini" || line.includes("usage_record")
    );
  const text = [
    ...side.map((line) => `side ${line}`),
    ...["err", "out", "exit"].flatMap((stream) =>
      lines(join(scene.out, stream)).filter((line) => !BULK.test(line)).map((line) => `${stream} ${line}`)
    ),
  ].join("\n").replaceAll(scene.dir, "/scene").replaceAll(scene.dir.replaceAll("/", "-"), "-scene").replaceAll(
    ROOT,
    "/",
  );
  scene.write({ [`${kind}/${name}.txt`]: text + "\n" }, join(ROOT, "fixtures/recordings"));
  console.log(kind, name, JSON.stringify(ending));
  await model.close();
  await scene.dispose();
}

/** The keys of `table` that were named as arguments, or all of them if none was. */
function chosen(table) {
  const named = Object.keys(table).filter((key) => Deno.args.includes(key));
  return named.length > 0 ? named : Object.keys(table);
}

for (const kind of chosen(PROGRAMS)) {
  for (const name of chosen(SCRIPTS)) await record(kind, name);
}
