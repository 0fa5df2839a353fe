// The way out of a sandbox that has no network: an HTTP proxy, and forwarded ports, served by the engine.
import { once } from "node:events";
import { mkdtempSync, realpathSync, writeFileSync } from "node:fs";
import { BlockList, connect, createServer, isIP, type Server, type Socket } from "node:net";
import { join } from "node:path";
import { errorCode } from "../../errors.ts";
import { remove, textOf } from "../files.ts";
import { allows, type Host, hostText, isLoopback, LOWEST_PORT, parseHost } from "./hosts.ts";
import type { Network, Variables } from "./policy.ts";
import { type Passage, type RelayPlan, splice } from "./relay.ts";

/** The sandbox's only way out: Unix sockets, served by this process, to which the relay inside passes connections. */
export class SandboxProxy {
  /** Holds the sockets. It is not in TMPDIR, because a socket's path must be short. */
  readonly folder: string = realpathSync(mkdtempSync("/tmp/gatehouse-proxy-"));
  readonly plan: RelayPlan = { proxy: "", passages: [] };
  /** Takes the place of /etc/hosts, where a named host has been given a loopback address. */
  hostsFile: string | null = null;
  readonly #servers: Server[] = [];
  readonly #clients = new Set<Socket>();

  /**
   * Starts the proxy. A host on this machine's loopback, and a listed name with its port, also get a port of their own
   * in the sandbox, so that a program that knows nothing of proxies can reach them.
   */
  async open(network: Network, env: Variables): Promise<void> {
    this.plan.proxy = await this.#serve((client) => serveProxy(client, network, env));
    const local = [network.modelServer ?? [], network.hosts].flat().filter(({ name }) => isLoopback(name));
    const named = network.hosts.filter(({ name }) => !isLoopback(name) && !isIP(name) && !/^[*[]/.test(name));
    const names = [...new Set(named.filter(hasUsablePort).map(({ name }) => name))];
    for (const host of [...local, ...named].filter(hasUsablePort)) {
      const socket = await this.#serve((client) => forward(client, host, network));
      const addresses = isLoopback(host.name)
        ? loopbackAddresses(host.name)
        : [standInAddress(names.indexOf(host.name))];
      this.plan.passages.push(...addresses.map((address): Passage => ({ address, port: host.port, socket })));
    }
    if (names.length === 0) return;
    const others = (textOf("/etc/hosts") ?? "").split("\n")
      .map((line) => line.split(/\s+/).filter((word) => !names.includes(word.toLowerCase())).join(" "));
    this.hostsFile = join(this.folder, "hosts");
    writeFileSync(this.hostsFile, [...names.map((name, at) => `${standInAddress(at)} ${name}`), ...others].join("\n"));
  }

  /** Drops every connection, and removes the sockets. */
  close(): void {
    for (const server of this.#servers) server.close();
    for (const client of this.#clients) client.destroy();
    remove(this.folder);
  }

  async #serve(handle: (client: Socket) => void): Promise<string> {
    const path = join(this.folder, String(this.#servers.length));
    const server = createServer({ allowHalfOpen: true }, (client) => {
      this.#clients.add(client);
      handle(client.on("error", () => client.destroy()).on("close", () => this.#clients.delete(client)));
    });
    this.#servers.push(server);
    await once(server.listen(path), "listening");
    return path;
  }
}

function hasUsablePort(host: Host): host is Host & { port: number } {
  return host.port !== null && host.port >= LOWEST_PORT;
}

function loopbackAddresses(name: string): string[] {
  return name.startsWith("127.") && name !== "127.0.0.1" ? [name] : ["127.0.0.1", "::1"];
}

function standInAddress(index: number): string {
  return `127.71.${index >> 7}.${(index & 127) + 1}`;
}

const LONGEST_HEAD = 64 << 10;
const END_OF_HEAD = "\r\n\r\n";
const REQUEST_LINE = /^(?:CONNECT (\S+)|([A-Z]+) (http:\/\/[^/?#\s]+)(\S*)) (HTTP\/1\.[01])$/;
const FOR_THE_PROXY = /^(connection|keep-alive|proxy-[\w-]+):/i;

/**
 * Serves one connection as an HTTP proxy that reaches only what `network` allows. It reads the head of the first
 * request and passes on the rest untouched, so that streams break and stall just as they would without it.
 */
function serveProxy(client: Socket, network: Network, env: Variables): void {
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
function forward(client: Socket, host: Host, network: Network, greet?: (server: Socket) => void): void {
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
  env: Variables,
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

/** The proxy through which `env` sends requests for a host; null if they go straight there. */
export function proxyFor(name: string, secure: boolean, env: Variables): URL | null {
  const proxy = secure ? env.https_proxy || env.HTTPS_PROXY : env.http_proxy || env.HTTP_PROXY;
  const exempt = (env.no_proxy || env.NO_PROXY || "").toLowerCase().split(/[\s,]+/);
  if (!proxy || isLoopback(name) || exempt.some((entry) => exempts(entry, name))) return null;
  return URL.parse(proxy.includes("://") ? proxy : `http://${proxy}`);
}

/** Whether an entry of `NO_PROXY` covers a host. As in curl and Go, a range covers addresses, and no name is looked up. */
function exempts(entry: string, name: string): boolean {
  const [start, bits] = entry.replace(/^\[|\](:\d+)?/g, "").split("/");
  if (!isIP(start)) {
    const domain = entry.replace(/^\*?\.|:\d+$/g, "");
    return domain === "*" || domain === name || name.endsWith(`.${domain}`);
  }
  const address = name.replace(/^\[|\]$/g, "");
  const [family, longest] = isIP(start) === 4 ? ["ipv4", 32] as const : ["ipv6", 128] as const;
  if (isIP(address) !== isIP(start) || !/^\d+$/.test(bits ?? "0") || Number(bits) > longest) return false;
  const range = new BlockList();
  range.addSubnet(start, Number(bits ?? longest), family);
  return range.check(address, family);
}
