import { connect, type Socket } from "node:net";
import { errorCode } from "../../errors.ts";
import { allows, type Host, hostText, parseHost, proxyFor } from "./hosts.ts";
import { splice } from "./relay.ts";
import type { Network } from "./walls.ts";

const LONGEST_HEAD = 64 << 10;
const END_OF_HEAD = "\r\n\r\n";
const REQUEST_LINE = /^(?:CONNECT (\S+)|([A-Z]+) (http:\/\/[^/?#\s]+)(\S*)) (HTTP\/1\.[01])$/;
const FOR_THE_PROXY = /^(connection|keep-alive|proxy-[\w-]+):/i;

/**
 * Serves one connection as an HTTP proxy that reaches only what `network` allows. It reads the head of the first
 * request and passes on the rest untouched, so that streams break and stall just as they would without it.
 */
export function serveProxy(client: Socket, network: Network, env: Record<string, string | undefined>): void {
  let received = Buffer.alloc(0);
  const hangUp = (): void => void client.end();
  client.on("end", hangUp).on("data", function read(bytes: Buffer): void {
    received = Buffer.concat([received, bytes]);
    const end = received.indexOf(END_OF_HEAD);
    if (end < 0 && received.length <= LONGEST_HEAD) return;
    client.off("end", hangUp).off("data", read).pause();
    const head = end < 0 ? [] : received.toString("latin1", 0, end).split("\r\n");
    answer(client, head, received.subarray(end + END_OF_HEAD.length), network, env);
  });
}

/** Connects a client to a host, after calling `greet` with the new connection. */
export function forward(client: Socket, host: Host, network: Network, greet?: (server: Socket) => void): void {
  const server = connect({ host: host.name.replace(/^\[|\]$/g, ""), port: host.port ?? 80, allowHalfOpen: true });
  const giveUp = (): void => void server.destroy();
  // An HTTP error made up here would be taken for the server's own, and an agent would wait for that to pass.
  const fail = (error: Error): void => {
    network.onUnreachable(hostText(host), errorCode(error) ?? error.message);
    client.destroy();
  };
  client.on("close", giveUp);
  server.on("error", fail).on("connect", () => {
    client.off("close", giveUp);
    server.off("error", fail).setNoDelay();
    greet?.(server);
    splice(client, server);
  });
}

function answer(
  client: Socket,
  [first = "", ...headers]: string[],
  body: Buffer,
  network: Network,
  env: Record<string, string | undefined>,
): void {
  const [, tunnel, method, origin, path, version] = REQUEST_LINE.exec(first) ?? [];
  const host = version ? parseHost(tunnel ?? origin) : null;
  if (!host?.port) return refuse(client, "400 Bad Request", "This is the proxy of Gatehouse's sandbox.");
  if (!allows([...network.hosts, network.modelServer ?? []].flat(), host)) {
    network.onRefused(hostText(host));
    return refuse(client, "403 Forbidden", `The sandbox refused ${hostText(host)}: it is not in workspace.network.`);
  }

  const proxy = proxyFor(host.name, tunnel !== undefined, env);
  const target = `${proxy ? `http://${hostText(host)}` : ""}${path?.startsWith("/") ? "" : "/"}${path}`;
  const head = [
    tunnel ? `CONNECT ${hostText(host)} ${version}` : `${method} ${target} ${version}`,
    ...headers.filter((header) => !FOR_THE_PROXY.test(header)),
    ...proxy?.username ? [credentials(proxy)] : [],
    // A second request on this connection could be for another host.
    ...tunnel ? [] : ["Connection: close"],
  ];
  forward(client, (proxy && parseHost(proxy.origin)) ?? host, network, (server) => {
    if (tunnel && !proxy) client.write(`HTTP/1.1 200 Connection established${END_OF_HEAD}`);
    else server.write(head.join("\r\n") + END_OF_HEAD, "latin1");
    server.write(body);
  });
}

function credentials({ username, password }: URL): string {
  return `Proxy-Authorization: Basic ${Buffer.from(unescape(`${username}:${password}`), "latin1").toString("base64")}`;
}

function refuse(client: Socket, status: string, reason: string): void {
  const head = [`HTTP/1.1 ${status}`, "Content-Type: text/plain", `Content-Length: ${reason.length + 1}`];
  client.resume().end(`${head.join("\r\n")}\r\nConnection: close${END_OF_HEAD}${reason}\n`);
}
