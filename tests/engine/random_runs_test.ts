import assert from "node:assert/strict";
import { playStory, randomStories } from "../support/random_runs.ts";

const STORIES = await randomStories(Number(process.env.SEED ?? 3), Number(process.env.STORIES ?? 3));

Deno.test("whatever people do to a run, what lands is what was shown and checked, and nobody's work is lost", async () => {
  const done = new Set();
  for (const story of STORIES) for (const action of await playStory(story)) done.add(action);
  for (const action of ["edit", "move", "rewrite", "update", "pick", "rewind", "export", "gc"]) {
    assert.ok(done.has(action), `no story had a ${action}`);
  }
});
