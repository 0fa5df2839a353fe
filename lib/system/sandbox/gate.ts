import { once } from "node:events";
import { mkdtempSync, realpathSync, writeFileSync } from "node:fs";
import { createServer, isIP, type Server, type Socket } from "node:net";
import { join } from "node:path";
import { remove, textOf } from "../files.ts";
import { type Host, isLoopback, LOWEST_PORT } from "./hosts.ts";
import { forward, serveProxy } from "./proxy.ts";
import type { Passage, RelayPlan } from "./relay.ts";
import type { Network } from "./walls.ts";

/** The sandbox's only way out: Unix sockets, served by this process, to which the relay inside passes connections. */
export class Gate {
  /** Holds the sockets. It is not in TMPDIR, because a socket's path must be short. */
  readonly folder: string = realpathSync(mkdtempSync("/tmp/gatehouse-gate-"));
  readonly plan: RelayPlan = { proxy: "", passages: [] };
  /** Takes the place of /etc/hosts, where a named host has been given a loopback address. */
  hostsFile: string | null = null;
  readonly #servers: Server[] = [];
  readonly #clients = new Set<Socket>();

  /**
   * Starts the proxy. A host on this machine's loopback, and a listed name with its port, also get a port of their own
   * in the sandbox, so that a program that knows nothing of proxies can reach them.
   */
  async open(network: Network, env: Record<string, string | undefined>): Promise<void> {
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
