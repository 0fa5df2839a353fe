import type { Writable } from "node:stream";
import {
  type AnyMessage,
  client,
  type ClientContext,
  type RequestPermissionRequest,
  type RequestPermissionResponse,
} from "@agentclientprotocol/sdk";
import type { JsonEvent } from "./json_event.ts";

// The SDK keeps a message port open if it can `unref` it, and else closes it after each use. Under Deno such a port
// still keeps the process from exiting.
if ("Deno" in globalThis) Object.assign(MessagePort.prototype, { unref: undefined });

/**
 * The SDK's client, joined to a supervised program. The SDK prints to the terminal about any message that it does not
 * expect, so it is given only the program's requests and the answers that it waits for.
 */
export class AcpConnection {
  #program: ClientContext | undefined;
  #incoming: ReadableStreamDefaultController<AnyMessage> | undefined;
  readonly #awaited = new Set<unknown>();
  #cancelled = false;

  constructor(private readonly permit: (question: RequestPermissionRequest) => RequestPermissionResponse) {}

  /** Whether the program can still answer. */
  get isOpen(): boolean {
    return this.#incoming !== undefined;
  }

  /** Connects to the program, and returns the means to send it requests. */
  open(stdin: Writable): ClientContext {
    const readable = new ReadableStream<AnyMessage>({
      start: (controller) => void (this.#incoming = controller),
      cancel: () => this.#incoming = undefined,
    });
    const writable = new WritableStream<AnyMessage>({
      write: (message) => {
        if ("method" in message && "id" in message) this.#awaited.add(message.id);
        stdin.write(JSON.stringify(message) + "\n");
      },
    });
    return this.#program = client({ name: "gatehouse" })
      .onRequest(
        "session/request_permission",
        ({ params }) => this.#cancelled ? { outcome: { outcome: "cancelled" } } : this.permit(params),
      )
      .connect({ readable, writable }).agent;
  }

  /** Takes a line of the program's output. Returns false if it is not a message of the protocol. */
  receive(event: JsonEvent): boolean {
    if (event.text("jsonrpc") !== "2.0") return false;
    const id = event.value("id");
    if (typeof id !== "string" && typeof id !== "number") return true;
    const method = event.text("method");
    const result = event.value("result");
    if (method) this.#incoming?.enqueue({ jsonrpc: "2.0", id, method, params: event.value("params") });
    else if (!this.#awaited.delete(id)) return true;
    else if (result !== undefined) this.#incoming?.enqueue({ jsonrpc: "2.0", id, result });
    else {
      const code = Math.trunc(Number(event.value("error.code"))) || 0;
      const error = { code, message: event.text("error.message"), data: event.value("error.data") };
      this.#incoming?.enqueue({ jsonrpc: "2.0", id, error });
    }
    return true;
  }

  /** Asks the program to stop work on a session's prompt. No further tool is allowed. */
  async cancel(sessionId: string): Promise<void> {
    this.#cancelled = true;
    if (this.isOpen) await this.#program?.notify("session/cancel", { sessionId });
  }

  /** The program is gone: requests that it has not answered fail. */
  close(): void {
    this.#incoming?.close();
    this.#incoming = undefined;
  }
}
