import { spawn } from "node:child_process";
import { type AddressInfo, connect, createServer, type Socket } from "node:net";
import { constants } from "node:os";

/** A port inside the sandbox, and the socket outside to which its connections are passed. */
export interface Passage {
  address: string;
  port: number;
  socket: string;
}

/** What the relay is told, as its first argument. */
export interface RelayPlan {
  /** The socket of the proxy. */
  proxy: string;
  passages: Passage[];
}

const PROXY_VARIABLES = ["http_proxy", "https_proxy", "all_proxy", "npm_config_proxy", "npm_config_https_proxy"];
const OWN_MACHINE = "localhost,127.0.0.1,::1,0.0.0.0";
const JAVA_OPTIONS = "-Dhttp.nonProxyHosts=localhost|127.*|[::1] -Daether.connector.http.useSystemProperties=true";

/**
 * The first process of a sandbox that has no network. It listens on the sandbox's own loopback, runs the command with
 * the proxy in its environment, and exits as the command does.
 */
export async function relay([plan, program, ...args]: string[]): Promise<void> {
  const { proxy, passages } = JSON.parse(plan) as RelayPlan;
  // The command gets its own signals, and may still need the network while it ends.
  for (const signal of ["SIGTERM", "SIGINT", "SIGHUP"]) process.on(signal, () => {});
  // The proxy takes any free port, and so goes last. A machine without IPv6 has no ::1.
  await Promise.allSettled(passages.map(listen));
  const port = await listen({ address: "127.0.0.1", port: 0, socket: proxy });

  const env = { ...process.env, no_proxy: OWN_MACHINE, NO_PROXY: OWN_MACHINE } as NodeJS.ProcessEnv;
  for (const name of PROXY_VARIABLES) env[name] = env[name.toUpperCase()] = `http://127.0.0.1:${port}`;
  // The JVM reads none of those, and Maven reads the JVM's settings only when it is told to.
  const java = ["http", "https"].map((scheme) => `-D${scheme}.proxyHost=127.0.0.1 -D${scheme}.proxyPort=${port}`);
  env.JAVA_TOOL_OPTIONS = [env.JAVA_TOOL_OPTIONS ?? [], java, JAVA_OPTIONS].flat().join(" ");
  spawn(program, args, { env, stdio: "inherit" })
    .on("exit", (code, signal) => process.exit(code ?? 128 + constants.signals[signal ?? "SIGKILL"]))
    .on("error", (error) => {
      // Callers know a command that never started by this prefix and exit code.
      console.error(`sandbox: cannot run ${program}: ${error.message}`);
      process.exit(1);
    });
}

/** Passes all that either socket receives to the other. When one of them fails, both are closed. */
export function splice(one: Socket, other: Socket): void {
  for (const [from, to] of [[one, other], [other, one]]) {
    from.on("error", () => to.destroy()).on("close", () => to.destroySoon()).pipe(to);
  }
}

function listen({ address, port, socket }: Passage): Promise<number> {
  const server = createServer(
    { allowHalfOpen: true, noDelay: true },
    (client) => splice(client, connect({ path: socket, allowHalfOpen: true })),
  );
  return new Promise((resolve, reject) => {
    server.on("error", reject).listen(port, address, () => resolve((server.address() as AddressInfo).port));
  });
}
