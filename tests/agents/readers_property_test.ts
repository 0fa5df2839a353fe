import assert from "node:assert/strict";
import { readdirSync } from "node:fs";
import { join } from "node:path";
import * as fc from "fast-check";
import { LineSplitter, LONGEST_LINE } from "../../lib/system/supervise.ts";
import { sanitize } from "../../lib/text/sanitize.ts";
import { scenario } from "../support/scene.ts";
import { KINDS, recording, RECORDINGS } from "./support/recordings.ts";
import { takeTurn } from "./support/take_turn.ts";

const SEED = 20260105;
const KEY = "sk-property-0123456789";
const PROTOCOL = [
  { type: "session", id: "s1" },
  { type: "file", path: "a.txt" },
  { type: "usage", input_tokens: 1, output_tokens: 2, cost_usd: 0.5 },
  { type: "finish", reason: "rate-limit", retry_after: 1, message: "Wait." },
];
const odd = fc.oneof(
  fc.jsonValue({ maxDepth: 2 }),
  fc.constantFrom("constructor", "__proto__", "", "\x1b[2J\x07", "../..", "\0", KEY, -1, 1e308, " ".repeat(50_000)),
);

function eventsOf(kind) {
  if (kind === "command") return PROTOCOL;
  return readdirSync(join(RECORDINGS, kind)).flatMap((file) => recording(kind, file.replace(".txt", "")).split("\n"))
    .filter((line) => line.startsWith("out {")).map((line) => JSON.parse(line.slice(4)));
}

/** The event with one of its values, found by following `steps`, replaced. */
function damaged(event, steps, value) {
  const keys = typeof event === "object" && event !== null ? Object.keys(event) : [];
  if (keys.length === 0 || steps.length === 0) return value;
  const key = keys[steps[0] % keys.length];
  return Object.assign(structuredClone(event), { [key]: damaged(event[key], steps.slice(1), value) });
}

for (const kind of [...KINDS, "command"]) {
  scenario(`the ${kind} reader survives any damage to its events, and passes on only what is safe`, async (scene) => {
    const steps = fc.array(fc.nat(), { minLength: 1, maxLength: 4 });
    const event = fc.tuple(fc.constantFrom(...eventsOf(kind)), steps, odd).map((it) => JSON.stringify(damaged(...it)));
    const cut = fc.tuple(event, fc.nat(200)).map(([line, length]) => line.slice(0, length));
    const line = fc.oneof({ arbitrary: event, weight: 8 }, cut, fc.string({ unit: "binary" }));
    const agent = {
      kind,
      command: [join(scene.bin, "sh"), "-c", 'cat "$OUT/lines"; cat "$OUT/lines" >&2'],
      api_key_env: "MODEL_KEY",
      env: { MODEL_KEY: KEY },
    };
    const property = fc.asyncProperty(fc.array(line, { minLength: 200, maxLength: 300 }), async (lines) => {
      scene.write({ lines: lines.join("\n") }, scene.out);
      const turn = await takeTurn(scene, agent);
      assert(["finished", "cutoff", "rate-limit", "fatal"].includes(turn.ending.kind));
      assert(!(JSON.stringify(turn) + turn.transcript()).includes(KEY));
      for (const value of [...turn.activities, turn.ending].flatMap(Object.values)) {
        if (typeof value === "number") assert(Number.isFinite(value) && value >= 0);
        else if (typeof value === "string") assert(value === sanitize(value) && value.length <= 4096);
        else assert(value === null || typeof value === "boolean");
      }
      for (const { path } of turn.seen("file")) assert.doesNotMatch(path, /^(\/|\.\.(\/|$))/);
    });
    await fc.assert(property, { seed: SEED, numRuns: 6, endOnFailure: true });
  });
}

function split(chunks) {
  const lines = [];
  const splitter = new LineSplitter((line) => lines.push(line));
  for (const chunk of chunks) splitter.push(chunk);
  splitter.end();
  return lines;
}

Deno.test("lines are the same wherever the stream is cut, even inside a character", async () => {
  const line = fc.string({ unit: "grapheme", minLength: 1 });
  const property = fc.property(
    fc.array(line),
    fc.constantFrom("\n", "\r\n"),
    fc.array(fc.nat(400)),
    (lines, end, cuts) => {
      const bytes = new TextEncoder().encode(lines.join(end));
      const places = [0, ...cuts.sort((a, b) => a - b)];
      assert.deepEqual(split(places.map((place, index) => bytes.subarray(place, places[index + 1]))), lines);
    },
  );
  await fc.assert(property, { seed: SEED });
});

Deno.test("an endless line is cut, and the next one is whole", () => {
  const piece = new Uint8Array(1 << 20).fill(120);
  const [long, ...rest] = split([...Array(8).fill(piece), new TextEncoder().encode("x\nnext\n")]);
  assert.equal(long, "x".repeat(LONGEST_LINE) + " [the rest of this line was dropped]");
  assert.deepEqual(rest, ["next"]);
});

scenario("well-formed JSON that is nested too deeply to walk is fatal to no reader", async (scene) => {
  const deep = "[".repeat(100_000) + "]".repeat(100_000);
  assert.ok(Array.isArray(JSON.parse(deep)));
  for (const kind of [...KINDS, "command"]) {
    // One event of each type, with the nesting in each of its fields in turn.
    const samples = new Map(eventsOf(kind).map((event) => [event.type, event]));
    const lines = [...samples.values()].flatMap((event) =>
      Object.keys(event).filter((key) => key !== "type" && (kind === "command" || typeof event[key] === "object"))
        .map((key) => JSON.stringify({ ...event, [key]: "DEEP" }).replace('"DEEP"', () => deep))
    );
    assert.ok(lines.length > 0, kind);
    scene.write({ lines: [...lines, "the last line"].join("\n") }, scene.out);
    const turn = await takeTurn(scene, { kind, command: [join(scene.bin, "sh"), "-c", 'cat "$OUT/lines"'] });
    assert.ok(turn.transcript().includes("the last line"), kind);
    assert.doesNotMatch(JSON.stringify(turn.ending), /call stack/, kind);
  }
});
