import assert from "node:assert/strict";
import * as fc from "fast-check";
import { afterTurn, beforeTurn, nextMove } from "../../lib/run/policy.ts";

const ending = fc.oneof(
  fc.record({ kind: fc.constant("finished"), confirmed: fc.boolean() }),
  fc.record({ kind: fc.constant("cutoff"), cause: fc.constant("length"), sessionGone: fc.boolean() }),
  fc.record({ kind: fc.constant("rate-limit"), retryAfterMs: fc.option(fc.nat(20_000), { nil: undefined }) }),
  fc.constant({ kind: "fatal", message: "no" }),
);
const turn = fc.record({ ending, writes: fc.boolean(), findings: fc.nat(2) });
const limits = fc.record({ retries: fc.nat(3), repairs: fc.nat(3), wait: fc.nat(30_000), fallbacks: fc.nat(2) });

/** Plays the policy against an agent that repeats `script` for ever. */
function play(script, limits, reason) {
  let retry = {
    reason,
    answered: false,
    open: null,
    retries: 0,
    repairs: 0,
    waited_ms: 0,
    steering: [],
    steering_heard: 0,
  };
  let facts = { ending: null, resumed: false, produced: false, findings: null, hasFallback: false };
  let onDisk = 1, session = false, fallbacks = limits.fallbacks;
  const moves = [];
  while (moves.length < 1000) {
    const move = nextMove(retry, limits, facts);
    moves.push({ move, facts, onDisk });
    if (move.do === "validate") facts = { ...facts, findings: onDisk };
    if (move.do === "accept" || move.do === "fail") return { moves, retry };
    if (move.do !== "turn") continue;
    const { ending, writes, findings } = script[moves.filter(({ move }) => move.do === "turn").length % script.length];
    if (move.fallback) [fallbacks, session] = [fallbacks - 1, false];
    if (writes) onDisk = findings;
    const produced = facts.produced || writes;
    facts = { ending, resumed: session, produced, findings: null, hasFallback: fallbacks > 0 };
    session = !ending.sessionGone;
    retry = afterTurn(beforeTurn(retry, move), facts);
  }
  assert.fail("the step never ended");
}

const always = (check) =>
  fc.assert(
    fc.property(fc.array(turn, { minLength: 1 }), limits, fc.constantFrom("start", "modify", "harden"), check),
    { seed: 20_260_101, numRuns: 3000 },
  );

Deno.test("for any endings and findings, a step ends within its budgets", () =>
  always((script, limits, reason) => {
    const { moves, retry } = play(script, limits, reason);
    assert.ok(retry.retries <= limits.retries && retry.repairs <= limits.repairs && retry.waited_ms <= limits.wait);
    // A turn that the provider turned away, or whose session was gone, is repeated for nothing.
    const taken = moves.filter(({ move, facts }) =>
      move.do === "turn" && facts.ending?.kind !== "rate-limit" && !(facts.ending?.sessionGone && facts.resumed)
    );
    assert.ok(taken.length <= 1 + limits.retries + limits.repairs);
  }));

Deno.test("for any endings and findings, only files that were validated without findings are accepted", () =>
  always((script, limits, reason) => {
    const { moves } = play(script, limits, reason);
    const { move, onDisk } = moves.at(-1);
    if (move.do === "accept") assert.deepEqual([onDisk, moves.at(-2).move.do], [0, "validate"]);
  }));

Deno.test("for any endings and findings, valid files cost no further turn and fail only on a fatal ending", () =>
  always((script, limits, reason) => {
    for (const { move, onDisk } of play(script, limits, reason).moves) {
      if (onDisk === 0) assert.ok(move.do === "validate" || move.do === "accept" || move.because === "fatal");
    }
  }));
