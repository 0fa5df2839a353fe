import assert from "node:assert/strict";
import { UNTOUCHED } from "../../lib/run/progress.ts";
import { questionsIn, untoldAnswers, withAnswer, withQuestions, withReliance } from "../../lib/run/questions.ts";

const SIGNS = { question: "What becomes of signs?", options: ["They count", "They are dropped"] };
const part = (id, attempt) => ({ id, step: { id: "build" }, attempt });
const [A, B] = [part("build@a", "a"), part("build@b", "b")];

function atWork(...parts) {
  const nodes = Object.fromEntries(parts.map(({ id }) => [id, { ...UNTOUCHED, began: "commit" }]));
  return { status: { is: "running" }, nodes, questions: [], directions: [], results: [] };
}

const wonBy = (state, chosen) => ({
  ...state,
  nodes: { ...state.nodes, build: { ...UNTOUCHED, ranking: { chosen } } },
});

Deno.test("the answer to one attempt's question reaches its rivals, any of which may win", () => {
  const state = withAnswer(withQuestions(atWork(A, B), A, [SIGNS], true), 1, "They are dropped");
  assert.deepEqual([A, B].map(({ id }) => untoldAnswers(state, id).length), [1, 1]);
});

Deno.test("a losing attempt's question stands if the winner was given its assumption", () => {
  const asked = withQuestions(atWork(A, B), A, [SIGNS], false);
  assert.equal(questionsIn(wonBy(asked, "b")).length, 0);
  assert.equal(questionsIn(wonBy(withReliance(asked, B.id), "b")).length, 1);
  const both = withQuestions(withReliance(asked, B.id), B, [SIGNS], false);
  assert.deepEqual(questionsIn(wonBy(both, "b")).map(({ node }) => node), [B.id]);
});

Deno.test("all who ask the same question are told its answer, once", () => {
  const [one, two, late] = ["build:1", "build:2", "build:3"].map((id) => part(id));
  const asked = [one, two].reduce((state, node) => withQuestions(state, node, [SIGNS], false), atWork(one, two, late));
  const state = [late, late].reduce(
    (state, node) => withQuestions(state, node, [SIGNS], false),
    withAnswer(asked, 1, "They are dropped"),
  );
  assert.deepEqual(state.questions.map(({ untold }) => untold), [[one.id, two.id, late.id]]);
});
