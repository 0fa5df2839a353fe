// deno-lint-ignore-file no-control-regex
import assert from "node:assert/strict";
import { FakeRun } from "../support/fake_run.ts";
import { onScreen } from "../support/headless.ts";
import { cutoffAndRepair, event, failed, running, waiting } from "../support/states.ts";

const TOUR = ["v", "d", "f", "a", "?", "q", "q"];

/** All that is written while every state is shown with each of its readers. */
async function tour(options, prepare = (state) => new FakeRun(state(), cutoffAndRepair())) {
  let output = "";
  for (const state of [running, waiting, failed]) {
    await onScreen(prepare(state), async (screen) => {
      await screen.press(...TOUR);
      output += screen.output;
    }, options);
  }
  return output;
}

const renditions = (output) =>
  [...output.matchAll(/\x1b\[([\d;]*)m/g)].flatMap(([, codes]) => codes.split(";")).map(Number);

Deno.test("colours come from the terminal's own palette, with no background, black or white", async () => {
  const colours = new Set(renditions(await tour({})).filter((code) => code > 9));
  assert.deepEqual([...colours].sort(), [31, 32, 33, 35, 36]);
});

Deno.test("a diff's lines are shaded to suit the background that the terminal reports, even in pieces", async () => {
  const shadeOn = async (background, env) => {
    let shade;
    await onScreen(new FakeRun(waiting()), async (screen) => {
      await screen.press("d");
      await screen.shows("return allow");
      assert.equal(screen.output.includes("\x1b]11;?"), !env.NO_COLOR);
      if (!env.NO_COLOR) await screen.press("\x1b]11;rg", `b:${background}\x1b`, "\\");
      await screen.shows("[This phase]", "0 of 1 read");
      shade = screen.cellAt("return allow").getBgColor();
    }, { env });
    return shade;
  };
  assert.equal(await shadeOn("0000/0000/0000", { COLORTERM: "truecolor" }), 0x071a0b);
  assert.equal(await shadeOn("ffff/ffff/ffff", { COLORTERM: "truecolor" }), 0xdef0e1);
  assert.equal(await shadeOn("ff/ff/ff", {}), 194);
  assert.equal(await shadeOn("0000/0000/0000", {}), -1);
  assert.equal(await shadeOn("", { NO_COLOR: "1" }), -1);
});

Deno.test("NO_COLOR removes colour, and marks still tell the states apart", async () => {
  const output = await tour({ env: { NO_COLOR: "1" } });
  assert.deepEqual(renditions(output).filter((code) => code > 9), []);
  for (const mark of ["✓", "✗ failed", "◆ waiting", "○", "▸"]) assert.ok(output.includes(mark), mark);
});

Deno.test("--ascii, and a locale that is not UTF-8, write nothing but ASCII", async () => {
  for (const options of [{ ascii: true }, { env: { LC_ALL: "C" } }]) {
    const output = await tour(options);
    assert.match(output, /CHECKPOINT 1 - PRD Complete/);
    assert.doesNotMatch(output, /[^\x00-\x7f]/);
  }
});

Deno.test("escape sequences in goals, agent output and files never reach the terminal", async () => {
  const hostile = "before\x1b]0;title\x07\x1b[?1000h\x9b2J\x1bc\x0e\u202e\x1b]52;c;after";
  const output = await tour({}, (state) => {
    const events = [
      event("text", { step: hostile, text: hostile }),
      event("tool", { step: "a", name: hostile, detail: hostile }),
    ];
    const run = new FakeRun({ ...state(), goal: hostile, agent: hostile }, events);
    run.files = { [`${hostile}.md`]: `# ${hostile}\n\n&#27;[?1000h \`${hostile}\``, ".gatehouse/PRD.md": hostile };
    run.diffs.phase = { [hostile]: [null, hostile] };
    return run;
  });
  assert.match(output, /before/);
  const own = /\x1b\[(?:[\d;]*[mHGK]|\?(?:25|2026)[hl]|5n)|\x1b\]11;\?\x1b\\/g;
  assert.doesNotMatch(output.replace(own, ""), /[\x00-\x1f\x7f-\x9f\u202e]/);
});

Deno.test("the right border is straight on a terminal that measures emoji differently", () => {
  const rows = [{ label: "Key metrics", value: "⏭️ 👩‍👩‍👧 日本語 é 🇯🇵" }];
  return onScreen(new FakeRun(waiting({ panel: { rows } })), (screen) => {
    const boxed = screen.rows().flatMap((text, row) => text.startsWith("║") ? [row] : []);
    assert.equal(boxed.length, 5);
    for (const row of boxed) assert.equal(screen.xterm.buffer.active.getLine(row).getCell(79).getChars(), "║");
  });
});

Deno.test("a resize draws the screen anew, and even a tiny one keeps the choices", () =>
  onScreen(new FakeRun(waiting()), async (screen) => {
    await screen.resize(140, 40);
    await screen.shows("Phases", /╔═{104}╗/);
    await screen.resize(2, 1);
    await screen.resize(40, 8);
    await screen.shows("CHECKPOINT 1", "Approve", "Abort");
  }));
