import { execFileSync } from "node:child_process";
import { readFileSync } from "node:fs";
import { createServer, STATUS_CODES } from "node:http";
import { createServer as createTlsServer } from "node:https";
import { join } from "node:path";
import { formatFor, frame, TOKENS } from "./wire_formats.ts";

/** Each agent's own tools, by name, as arguments for `write` and `shell`. */
const WRITE_TOOLS = {
  write: (filePath, content) => ({ filePath, content }),
  Write: (file_path, content) => ({ file_path, content }),
  write_file: (file_path, content) => ({ file_path, content }),
  create: (path, file_text) => ({ path, file_text }),
  exec_command: (path, content) => {
    const lines = content.replace(/\n$/, "").replace(/^/gm, "+");
    return { cmd: `apply_patch <<'PATCH'\n*** Begin Patch\n*** Add File: ${path}\n${lines}\n*** End Patch\nPATCH` };
  },
};
const SHELL_TOOLS = {
  bash: (command) => ({ command, description: "Run a command" }),
  Bash: (command) => ({ command }),
  run_shell_command: (command) => ({ command }),
  exec_command: (cmd) => ({ cmd, yield_time_ms: 30_000 }),
};

/** The context window that the server enforces, as vLLM does: a request and the reply that it allows must fit in it. */
export const WINDOW = 32_768;
const CHARACTERS_PER_TOKEN = 4;

/** A refusal for length, in the words of each API: an agent knows only its own provider's. */
export const OVERFLOW = {
  status: 400,
  message:
    "prompt is too long: 210000 tokens > 200000 maximum. This model's maximum context length is 200000 tokens. " +
    "The input token count (210000) exceeds the maximum number of tokens allowed (200000).",
};

/**
 * A model on loopback that says what a test tells it to, in the API of whichever agent asks.
 *
 * `script` is a list of replies, whose last one repeats, or a function from a request to a reply. A reply is one of:
 * - `{ write: path, content }` or `{ shell: command }`: a call of the agent's own tool;
 * - `{ tool: name, input }`: a call of any other tool;
 * - `{ text, end }`, where `end` is "stop" (the default), "length", "drop", "eof" (no finish reason) or "stall";
 * - `{ status, message, code, retryAfter }`: an HTTP error.
 */
export class ModelServer {
  /** The requests so far: `{ url, headers, body, text }`, where `text` is the body as it was sent. */
  requests = [];
  /** The hosts that it was asked to reach, as a proxy. It reaches none. */
  tunnels = [];
  /** The requests that did not fit the window. They are not among `requests`, and the script does not see them. */
  overflows = [];
  /** Whether replies report the size of their request. Otherwise all report `TOKENS`, so that totals are easy to check. */
  countsTokens = false;
  url;
  #script;
  #lastReply;
  #tls;
  #server = createServer((request, response) => this.#receive(request, response)).on("connect", (request, socket) => {
    this.tunnels.push(request.url);
    socket.destroy();
  });

  static async start(script) {
    const model = new ModelServer();
    model.play(script);
    await new Promise((resolve) => model.#server.listen(0, "127.0.0.1", resolve));
    model.url = `http://127.0.0.1:${model.#server.address().port}/v1`;
    return model;
  }

  /** Goes on with another script. */
  play(script) {
    this.#script = Array.isArray(script) ? inOrder(script) : script;
  }

  /** Also serves HTTPS, with a certificate from an authority of its own, whose files are made in `dir`. */
  async withTls(dir) {
    const make = (name, ...more) => {
      const files = ["-keyout", `${name}.key`, "-out", `${name}.pem`, "-subj", `/CN=${name}`];
      execFileSync("openssl", ["req", "-x509", "-newkey", "rsa:2048", "-nodes", ...files, ...more], {
        cwd: dir,
        stdio: "pipe",
      });
    };
    make("authority");
    const extensions = ["subjectAltName=IP:127.0.0.1", "basicConstraints=CA:FALSE"].flatMap((it) => ["-addext", it]);
    make("server", "-CA", "authority.pem", "-CAkey", "authority.key", ...extensions);
    const [key, cert] = ["server.key", "server.pem"].map((name) => readFileSync(join(dir, name)));
    this.#tls = createTlsServer({ key, cert }, (request, response) => this.#receive(request, response));
    await new Promise((resolve) => this.#tls.listen(0, "127.0.0.1", resolve));
    return { url: `https://127.0.0.1:${this.#tls.address().port}/v1`, authority: join(dir, "authority.pem") };
  }

  async close() {
    this.#tls?.closeAllConnections();
    this.#tls?.close();
    this.#server.closeAllConnections();
    await new Promise((resolve) => this.#server.close(resolve));
  }

  #receive(incoming, response) {
    let text = "";
    incoming.setEncoding("utf8").on("data", (chunk) => text += chunk).on("end", async () => {
      const format = formatFor(incoming.url);
      if (!format || incoming.method !== "POST") return fail(response, { status: 404, message: "No such path" });
      const request = { url: incoming.url, headers: incoming.headers, body: JSON.parse(text), text };
      const [input, output] = [Math.ceil(text.length / CHARACTERS_PER_TOKEN), outputLimit(request.body)];
      if (input + output > WINDOW) {
        this.overflows.push(request);
        return fail(response, tooLong(input, output));
      }
      // Claude Code follows a failed request with one that is not streamed. That one fails in the same way.
      if (incoming.url.includes("/messages") && !request.body.stream) {
        return this.#lastReply?.status ? fail(response, this.#lastReply) : response.destroy();
      }
      const id = String(this.requests.push(request));
      const reply = this.#lastReply = await this.#script(request);
      if (reply.status) return fail(response, reply);
      const call = reply.text === undefined ? toolCall(reply, request) : undefined;
      const tokens = this.countsTokens ? { ...TOKENS, input } : TOKENS;
      stream(response, format({ id, text: reply.text, call, cut: reply.end === "length", tokens }), reply.end);
    });
  }
}

/** A script that gives these replies in order, and then the last one again and again. */
export function inOrder(replies) {
  let next = 0;
  return () => replies[Math.min(next++, replies.length - 1)];
}

/** The longest reply that a request allows; 0 if it leaves that to the server. */
export function outputLimit(body) {
  return body.max_tokens ?? body.max_completion_tokens ?? body.max_output_tokens ??
    body.generationConfig?.maxOutputTokens ?? 0;
}

function tooLong(input, output) {
  const message = `This model's maximum context length is ${WINDOW} tokens. However, you requested ${output} output ` +
    `tokens and your prompt contains ${input} input tokens, for a total of ${input + output} tokens.`;
  return { status: 400, message };
}

function toolCall(reply, request) {
  if (reply.tool) return { name: reply.tool, json: JSON.stringify(reply.input) };
  const offered = (request.body.tools ?? []).flatMap((tool) => tool.functionDeclarations ?? tool.function ?? tool);
  const tools = reply.write ? WRITE_TOOLS : SHELL_TOOLS;
  const name = offered.map((tool) => tool.name).find((name) => Object.hasOwn(tools, name)) ?? Object.keys(tools)[0];
  // Copilot takes only absolute paths, and tells the model where it works.
  const folder = name === "create" ? /Current working directory: ([^\\]+)/.exec(request.text)[1] : "";
  const input = reply.write ? tools[name](join(folder, reply.write), reply.content) : tools[name](reply.shell);
  return { name, json: JSON.stringify(input) };
}

function stream(response, { body, close }, end) {
  response.writeHead(200, { "content-type": "text/event-stream" });
  const start = body.map(frame).join("");
  // The pause lets the agent read the start before the connection breaks.
  if (end === "drop") response.write(start, () => setTimeout(() => response.destroy(), 50));
  else if (end === "stall") response.write(start);
  else response.end(end === "eof" ? start : start + close.map(frame).join(""));
}

function fail(response, { status, message = STATUS_CODES[status], code = status, retryAfter }) {
  const type = { 401: "authentication_error", 404: "not_found_error", 429: "rate_limit_error" }[status];
  const headers = { "content-type": "application/json", ...(retryAfter && { "retry-after": String(retryAfter) }) };
  response.writeHead(status, headers);
  response.end(
    JSON.stringify({ type: "error", error: { type: type ?? "invalid_request_error", message, code } }),
  );
}
