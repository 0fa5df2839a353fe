/** A host that may be reached. A `name` that starts with `*.` stands for its subdomains, and a null `port` for any. */
export interface Host {
  name: string;
  port: number | null;
}

/** A process in the sandbox has no right to listen on a lower port, and so neither has the relay. */
export const LOWEST_PORT = 1024;

const DEFAULT_PORTS: Record<string, number> = { http: 80, https: 443 };
const NAME = /^(\*\.)?[\w-]+(\.[\w-]+)*$|^\[[\da-f:]+\]$/;

/** Reads `name`, `name:port`, `*.name` or a URL, and spells the name in one way. Null if the text is none of these. */
export function parseHost(text: string): Host | null {
  const [, scheme, rest] = /^(?:([a-z][a-z\d+]*):\/\/)?(.*)$/is.exec(text.trim()) ?? [];
  // A URL forgets its scheme's default port, so the port is read apart from it.
  const written = /^[^/?#]*:(\d+)(?:[/?#]|$)/.exec(rest)?.[1];
  const port = written ? Number(written) : DEFAULT_PORTS[scheme?.toLowerCase()] ?? null;
  const name = URL.parse(`http://${rest}`)?.hostname.replace(/\.$/, "") ?? "";
  const isRange = !scheme && /\/\d+$/.test(rest);
  return NAME.test(name) && name.length <= 253 && port !== 0 && !isRange ? { name, port } : null;
}

/** A host as a person would write it. */
export function hostText({ name, port }: Host): string {
  return port === null ? name : `${name}:${port}`;
}

/** Whether any of the `allowed` hosts covers `host`. */
export function allows(allowed: Host[], host: Host): boolean {
  return allowed.some(({ name, port }) =>
    (port === null || port === host.port) &&
    (name.startsWith("*.") ? host.name.endsWith(name.slice(1)) : name === host.name)
  );
}

/** Whether a name means the machine that uses it. */
export function isLoopback(name: string): boolean {
  return /^(localhost|127(\.\d+){3}|0\.0\.0\.0|\[::1?\])$/.test(name);
}

/** Why a host cannot be reached from the sandbox, to follow its name; null if it can. */
export function whyUnreachable({ name, port }: Host): string | null {
  if (!isLoopback(name)) return null;
  if (port === null) return `is this machine, so it needs a port, as in ${name}:5432`;
  return port < LOWEST_PORT
    ? `is on this machine's loopback, where the sandbox cannot pass on a port below ${LOWEST_PORT}; ` +
      "use a higher port, or the machine's host name"
    : null;
}
