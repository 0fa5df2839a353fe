// How a scripted reply is spelt in each of the four APIs that the agents speak. A format gives the events of the reply's
// `body`, and those of its `close`, which a dropped or stalled stream never sends.

/** What a reply usually claims to have used. */
export const TOKENS = { input: 100, output: 20 };

/** OpenAI chat completions: opencode and Copilot. */
function chat({ id, text, call, cut, tokens }) {
  const chunk = (delta, finish_reason = null) => ({
    id,
    object: "chat.completion.chunk",
    model: "scripted",
    choices: [{ index: 0, delta, finish_reason }],
  });
  const tool_calls = call &&
    [{ index: 0, id: `call_${id}`, type: "function", function: { name: call.name, arguments: call.json } }];
  const usage = {
    prompt_tokens: tokens.input,
    completion_tokens: tokens.output,
    total_tokens: tokens.input + tokens.output,
  };
  return {
    body: [chunk(call ? { role: "assistant", tool_calls } : { role: "assistant", content: text })],
    close: [{ ...chunk({}, cut ? "length" : call ? "tool_calls" : "stop"), usage }, "[DONE]"],
  };
}

/** OpenAI responses: Codex. */
function responses({ id, text, call, cut, tokens }) {
  const item = call
    ? { type: "function_call", id: `fc_${id}`, call_id: `call_${id}`, name: call.name, arguments: call.json }
    : { type: "message", id: `msg_${id}`, role: "assistant", content: [{ type: "output_text", text }] };
  const usage = {
    input_tokens: tokens.input,
    output_tokens: tokens.output,
    total_tokens: tokens.input + tokens.output,
  };
  return {
    body: [{ type: "response.created", response: { id } }, { type: "response.output_item.added", item }],
    close: [
      { type: "response.output_item.done", item },
      cut
        ? { type: "response.incomplete", response: { id, usage, incomplete_details: { reason: "max_output_tokens" } } }
        : { type: "response.completed", response: { id, usage } },
    ],
  };
}

/** Anthropic messages: Claude Code. */
function messages({ id, text, call, cut, tokens }) {
  const usage = { input_tokens: tokens.input, output_tokens: 1 };
  const message = { id: `msg_${id}`, type: "message", role: "assistant", model: "scripted", content: [], usage };
  const content_block = call
    ? { type: "tool_use", id: `toolu_${id}`, name: call.name, input: {} }
    : { type: "text", text: "" };
  const delta = call ? { type: "input_json_delta", partial_json: call.json } : { type: "text_delta", text };
  const stop_reason = cut ? "max_tokens" : call ? "tool_use" : "end_turn";
  return {
    body: [
      { type: "message_start", message },
      { type: "content_block_start", index: 0, content_block },
      { type: "content_block_delta", index: 0, delta },
    ],
    close: [
      { type: "content_block_stop", index: 0 },
      { type: "message_delta", delta: { stop_reason }, usage: { output_tokens: tokens.output } },
      { type: "message_stop" },
    ],
  };
}

/** Gemini's streamGenerateContent. */
function gemini({ text, call, cut, tokens }) {
  const part = call ? { functionCall: { name: call.name, args: JSON.parse(call.json) } } : { text };
  const usageMetadata = {
    promptTokenCount: tokens.input,
    candidatesTokenCount: tokens.output,
    totalTokenCount: tokens.input + tokens.output,
  };
  const last = { content: { role: "model", parts: [{ text: "" }] }, finishReason: cut ? "MAX_TOKENS" : "STOP" };
  return {
    body: [{ candidates: [{ content: { role: "model", parts: [part] } }] }],
    close: [{ candidates: [last], usageMetadata }],
  };
}

/** The format that a request's path asks for. */
export function formatFor(url) {
  const path = url.split("?")[0];
  if (path.endsWith("/chat/completions")) return chat;
  if (path.endsWith("/responses")) return responses;
  if (path.endsWith("/messages")) return messages;
  if (path.endsWith(":streamGenerateContent")) return gemini;
}

/** One event as server-sent text. */
export function frame(event) {
  const name = event.type ? `event: ${event.type}\n` : "";
  return `${name}data: ${typeof event === "string" ? event : JSON.stringify(event)}\n\n`;
}
